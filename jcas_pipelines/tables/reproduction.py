"""The tables of one night."""

from jcas_pipelines.tables.autoencoder import INTERVAL
from jcas_pipelines.tables.fusion import MODE
from jcas_pipelines.tables.schema import Table, columns
from jcas_pipelines.tables.studies import SCORES

TABLES = (
    Table(
        "nightly_runs",
        "nights",
        "One run that the night started.",
        (
            *columns("line", "VARCHAR", "`experiments` or `captures`"),
            *columns("preset", "VARCHAR", "what was trained or simulated"),
            *columns("id", "VARCHAR", "the experiment or capture that holds its tables"),
            *columns("seed", "BIGINT", "the night's seed"),
            *columns("run_id", "VARCHAR", "its Dagster run; NULL if it failed"),
            *columns("seconds", "DOUBLE", "from start to finish"),
            *columns("error", "VARCHAR", "why it failed"),
        ),
    ),
    Table(
        "robustness",
        "nights",
        "One fusion mode on a simulated scene that is changed in one respect.",
        (
            *columns("study", "VARCHAR", "what is changed, such as `loss` or `topology`"),
            *columns("level", "VARCHAR", "to what"),
            *columns("value", "DOUBLE", "the level, where it is a number"),
            *MODE,
            *SCORES,
            *columns("numbers_per_message bytes_per_message largest_message_bytes", "DOUBLE", "of the radars"),
            *columns("delivered_kbps", "DOUBLE", "over all links"),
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
            *columns("cause", "VARCHAR", "why it does not hold, where that is known"),
        ),
    ),
    Table(
        "reproduction_report",
        "nights",
        "How many claims had one verdict. The night's HTML page lies beside it.",
        (*columns("verdict", "VARCHAR", "as in `claims`"), *columns("claims", "BIGINT", "how many")),
    ),
)
