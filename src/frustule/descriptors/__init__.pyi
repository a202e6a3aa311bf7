from .adaptive_mcss import AdaptiveMCSS as AdaptiveMCSS
from .mcss import MCSS as MCSS
