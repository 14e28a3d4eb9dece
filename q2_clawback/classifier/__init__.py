"""K-mers, fitting, scoring, confidence and orientation."""
