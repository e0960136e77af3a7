"""Sensing and communication with OFDM: range, angle and speed, several users, and arrays that calibrate themselves."""
