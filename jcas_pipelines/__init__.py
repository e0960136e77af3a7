"""Learned joint communication and sensing, and people tracking with several mmWave radars."""

__version__ = "0.2.0"
