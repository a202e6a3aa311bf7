"""The tables of the two papers by Jalba et al., measured again."""
