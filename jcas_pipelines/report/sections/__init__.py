"""What a page says about each kind of result. ``overview`` puts together those of a whole home."""
