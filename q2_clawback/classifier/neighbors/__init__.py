"""Names reads by their nearest reference sequences."""
