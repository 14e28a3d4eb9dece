"""Shotgun profiles: reading their tables, and matching their names to a reference."""
