"""The tables of one night."""

from jcas_pipelines.store.schema import Table, columns
from jcas_pipelines.store.tables.autoencoder import INTERVAL

TABLES = (
    Table(
        "nightly_runs",
        "nights",
        "One run that the night started.",
        (
            *columns("kind", "VARCHAR", "`experiment` or `capture`"),
            *columns("preset", "VARCHAR", "what was trained or simulated"),
            *columns("id", "VARCHAR", "the experiment or capture that holds its tables"),
            *columns("seed", "BIGINT", "the night's seed"),
            *columns("run_id", "VARCHAR", "its Dagster run; NULL if it failed"),
            *columns("seconds", "DOUBLE", "from start to finish"),
            *columns("error", "VARCHAR", "why it failed"),
        ),
    ),
    Table(
        "claims",
        "nights",
        "One claim of a paper, or one target of this project, on one night.",
        (
            *columns("claim", "VARCHAR", "a stable name"),
            *columns("source", "VARCHAR", "who makes it"),
            *columns("statement", "VARCHAR", "what is claimed, and the rule that decides it"),
            *columns("published", "DOUBLE", "their figure; NULL where the claim is an ordering"),
            *columns("ours", "DOUBLE", "our figure"),
            *INTERVAL,
            *columns("holds", "BOOLEAN", "whether our figure meets the rule"),
            *columns("verdict", "VARCHAR", "`reproduced`, `not reproduced` or `regressed`"),
            *columns("change", "DOUBLE", "ours, less ours of the night before"),
        ),
    ),
    Table(
        "reproduction_report",
        "nights",
        "How many claims had one verdict. The night's HTML page lies beside it.",
        (*columns("verdict", "VARCHAR", "as in `claims`"), *columns("claims", "BIGINT", "how many")),
    ),
)
