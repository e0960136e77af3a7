"""Radar input: sites and captures, the TI protocol, CSV files, the serial link, simulator and emulator."""
