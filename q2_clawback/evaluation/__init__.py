"""Folds, simulated samples, metrics and the confusion index of Kaehler et al. (2019)."""
