"""The tables of one experiment."""

from jcas_pipelines.tables.schema import Table, columns

_SNAPSHOTS = columns("snapshots", "INTEGER", "snapshots per scene, the paper's u")
INTERVAL = columns("low high", "DOUBLE", "the 95% interval")
_METRIC = (
    *_SNAPSHOTS,
    *columns("metric", "VARCHAR", "such as `bmi_bits`, `p_d`, `p_f`, `rmse_rad` or `gospa_rad`"),
    *columns("value", "DOUBLE", "on fresh scenes"),
    *INTERVAL,
)
_METHOD = columns("method", "VARCHAR", "`model`, or a classical method as in `baselines`")
_HISTORY = (
    *columns("stage epoch step", "INTEGER", "where in the training"),
    *columns("loss", "DOUBLE", "the stage's loss"),
    *columns("bmi_bits rmse_rad p_d p_f", "DOUBLE", "NULL where the stage does not run that network"),
    *columns("p_f_low p_f_high", "DOUBLE", "the 95% interval of `p_f`"),
    *columns("least_distance", "DOUBLE", "between two constellation points"),
    *columns("comm_gain_db radar_gain_db", "DOUBLE", "the beam's mean gain in each sector"),
)

TABLES = (
    Table(
        "dataset",
        "experiments",
        "One set of scenes. The recipe that regenerates it is the `config` in `provenance`.",
        (
            *columns("part", "VARCHAR", "training, calibration or validation"),
            *_SNAPSHOTS,
            *columns("scenes", "BIGINT", "how many"),
            *columns("mean_targets", "DOUBLE", "per scene"),
            *columns("digest", "VARCHAR", "a hash of the draws"),
        ),
    ),
    *(Table(f"stage_{stage}", "experiments", "One epoch of a training stage.", _HISTORY) for stage in (1, 2, 3)),
    Table("validation_metrics", "experiments", "One metric of the trained model at one snapshot.", _METRIC),
    Table("snapshot_sweep", "experiments", "One sensing metric at one number of snapshots.", _METRIC),
    Table(
        "baselines",
        "experiments",
        "One metric of a classical method on the same scenes.",
        (*columns("method", "VARCHAR", "such as `esprit` or `maximum_likelihood`"), *_METRIC),
    ),
    Table(
        "constellation",
        "experiments",
        "One constellation point.",
        (
            *columns("message", "INTEGER", "its index"),
            *columns("bits", "VARCHAR", "its label"),
            *columns("real imag", "DOUBLE", "at mean power 1"),
        ),
    ),
    Table(
        "beam_pattern",
        "experiments",
        "The beam's gain in one direction.",
        (
            *columns("angle_deg", "DOUBLE", "from broadside"),
            *columns("gain_db", "DOUBLE", "over one antenna"),
            *columns("sector", "VARCHAR", "`radar`, `comm` or empty"),
        ),
    ),
    Table(
        "curves",
        "experiments",
        "One metric of one method at one value of a setting, without training again.",
        (
            *columns("setting", "VARCHAR", "what is varied; empty for the channel as it was given"),
            *columns("level", "VARCHAR", "its value"),
            *columns("setting_value", "DOUBLE", "the level, where it is a number"),
            *_METHOD,
            *_METRIC,
        ),
    ),
    Table(
        "roc",
        "experiments",
        "One method at one threshold, on the channel as it was given.",
        (
            *_METHOD,
            *_SNAPSHOTS,
            *columns("p_f p_f_low p_f_high", "DOUBLE", "the false-alarm rate, and its 95% interval"),
            *columns("p_d p_d_low p_d_high", "DOUBLE", "the detection rate, and its 95% interval"),
        ),
    ),
)
