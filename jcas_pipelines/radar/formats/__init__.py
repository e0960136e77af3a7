"""One reader for each format of a radar's file, behind the interface ``Source``."""
