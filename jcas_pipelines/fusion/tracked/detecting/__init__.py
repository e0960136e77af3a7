"""From a frame's points to components, and what a radar learns of itself on the way."""
