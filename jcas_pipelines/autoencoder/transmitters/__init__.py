"""Transmitters, which make the constellation and the beam."""
