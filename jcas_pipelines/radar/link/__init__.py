"""Radars on serial ports: the command line of the firmware, streaming, retuning and recording."""
