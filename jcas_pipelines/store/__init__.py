"""The write-once result store and its DuckDB catalogue."""
