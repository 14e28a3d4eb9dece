"""Packed DNA sequences: their files, strands and taxa."""
