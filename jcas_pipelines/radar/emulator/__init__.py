"""TI boards on pseudo-terminals, which speak the command and data protocols in real time."""
