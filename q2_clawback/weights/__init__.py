"""Class weights, and the ways to make them."""
