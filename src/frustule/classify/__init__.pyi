from .c45 import C45Classifier as C45Classifier
from .identifier import Identifier as Identifier
