"""Fusion in real time: nodes, their transport and the live page."""
