"""Birth, hold, end and identity of tracks."""
