"""Channels: the interface, antenna arrays, seeded draws, and the built-in models."""
