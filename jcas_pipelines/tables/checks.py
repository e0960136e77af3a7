"""What the checks of a capture found."""

from jcas_pipelines.tables.schema import Table, columns

TABLES = (
    Table(
        "capture_findings",
        "captures",
        "One finding of the checks that `jcas check` prints.",
        (
            *columns("radar", "VARCHAR", "the radar's name; NULL for the whole site"),
            *columns("subject", "VARCHAR", "site, units, axes, rate, outages, damage, doppler, view or agreement"),
            *columns("level", "VARCHAR", "ok, note, warning or mended"),
            *columns("message", "VARCHAR", "what was found, and what was done or can be done about it"),
            *columns("start_time end_time", "DOUBLE", "on the capture's clock, if it concerns only a part"),
        ),
        is_asset=False,
    ),
)
