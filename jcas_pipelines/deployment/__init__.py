"""The Dagster instance and workspace, shipped in the package so that an installed copy runs anywhere."""
