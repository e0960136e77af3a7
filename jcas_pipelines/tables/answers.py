"""The tables that hindsight and counting make of one capture's positions."""

from jcas_pipelines.tables.fusion import POSITION, RADAR, TIME
from jcas_pipelines.tables.schema import Table, columns

_TRACK = columns("track", "BIGINT", "who, as in `trajectories`")
_STRETCH = columns("start_time end_time", "DOUBLE", "seconds on the capture's clock; the end is not included")

TABLES = (
    Table(
        "trajectories",
        "captures",
        "One person at one update, with hindsight. Tracks are numbered anew, and have a velocity in every mode.",
        POSITION,
    ),
    Table(
        "occupancy",
        "captures",
        "One zone for as long as its head count and its coverage stayed the same.",
        (
            *columns("zone", "VARCHAR", "its name in `site.yaml`, or `(all)` for the whole site"),
            *_STRETCH,
            *columns("people", "INTEGER", "the head count; NULL if it is unknown, because too little was in view"),
            *columns("covered", "DOUBLE", "the share of the zone's floor that working radars had in view"),
        ),
    ),
    Table(
        "visits",
        "captures",
        "One person's stay in one zone.",
        (
            *columns("zone", "VARCHAR", "its name in `site.yaml`"),
            *_TRACK,
            *_STRETCH,
            *columns("dwell_s", "DOUBLE", "its length, seconds"),
        ),
    ),
    Table(
        "crossings",
        "captures",
        "One person's passage through one line.",
        (
            *columns("line", "VARCHAR", "its name in `site.yaml`"),
            *_TRACK,
            *TIME,
            *columns("direction", "VARCHAR", "`left` or `right`: where they went, as seen from `from` toward `to`"),
        ),
    ),
    Table(
        "people",
        "captures",
        "One trajectory as a whole. Someone who leaves and returns has two.",
        (
            *_TRACK,
            *_STRETCH,
            *columns("distance_m", "DOUBLE", "metres walked"),
            *columns("walking_s", "DOUBLE", "seconds at 0.2 m/s or more"),
            *columns("speed_mps", "DOUBLE", "the mean speed in those seconds; NULL without any"),
        ),
    ),
    Table(
        "heat_map",
        "captures",
        "One square of floor, 0.25 m wide, in which somebody was.",
        (
            *columns("x y", "DOUBLE", "its centre, metres in the room"),
            *columns("seconds", "DOUBLE", "spent there, summed over people"),
        ),
    ),
    Table("outages", "captures", "One stretch of over a second in which a radar gave no frame.", (*RADAR, *_STRETCH)),
    Table(
        "scores",
        "captures",
        "One table of tracks against `truth.csv`, as `jcas score` judges it. There are no rows without a truth.",
        (
            *columns("source", "VARCHAR", "`positions` or `trajectories`"),
            *columns("gospa_m", "DOUBLE", "GOSPA with p = 1, c = 0.5 m and α = 2, mean over time"),
            *columns("localisation_m missed_m false_m", "DOUBLE", "its parts, which add up to it"),
            *columns("hota det_a ass_a", "DOUBLE", "HOTA, and its detection and association accuracy; 1 is best"),
            *columns("idf1 mota", "DOUBLE", "IDF1 and MOTA; 1 is best"),
            *columns("switches", "BIGINT", "changes of identity, as MOTA counts them"),
            *columns("head_count_right", "DOUBLE", "the share of the time with as many tracks as people"),
        ),
    ),
)
