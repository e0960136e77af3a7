"""A capture's tables as SVG charts, for the UI's asset pages and the report."""
