"""Imports and exports the TaxonomicClassifier of q2-feature-classifier."""
