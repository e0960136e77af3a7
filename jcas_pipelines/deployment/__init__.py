"""The Dagster instance and workspace, shipped in the package so that an installed copy runs anywhere."""

BROKER = "JCAS_CELERY_BROKER"
"""The environment variable that moves every step to Celery workers."""
