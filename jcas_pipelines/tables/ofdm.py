"""The tables that only an OFDM experiment fills."""

from jcas_pipelines.tables.schema import Table, columns

TABLES = (
    Table(
        "radar_picture",
        "experiments",
        "One cell, target or detection of an OFDM validation scene. A narrowband experiment has no rows.",
        (
            *columns("kind", "VARCHAR", "`spectrum`, `target` or `detection`"),
            *columns("range_m", "DOUBLE", "from the array"),
            *columns("angle_deg", "DOUBLE", "from broadside; NULL on the spectrum's range-speed plane"),
            *columns("speed_mps", "DOUBLE", "positive receding; NULL on the range-angle plane, and with one symbol"),
            *columns("level_db", "DOUBLE", "the spectrum over the noise"),
        ),
    ),
)
