"""Receivers: the interface, the encodings of a count, and the built-in networks."""
