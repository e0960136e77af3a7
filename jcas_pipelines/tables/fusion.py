"""The tables of one capture."""

from jcas_pipelines.tables.schema import Table, columns

TIME = columns("time", "DOUBLE", "seconds on the capture's clock")
RADAR = columns("radar", "VARCHAR", "the radar's name")
_FRAME = (*RADAR, *columns("frame", "BIGINT", "the radar's own frame counter"), *TIME)
_ECHO = (*columns("doppler", "FLOAT", "m/s, positive receding"), *columns("snr", "FLOAT", "as the input gives it"))
COMPONENT = (
    *columns("component", "INTEGER", "its number within the mixture"),
    *columns("weight", "DOUBLE", "its share of the mixture"),
    *columns("x y z", "DOUBLE", "its mean, metres in the room"),
    *columns("cov_xx cov_xy cov_xz cov_yy cov_yz cov_zz", "DOUBLE", "its covariance, m²"),
)
POSITION = (
    *TIME,
    *columns("track", "BIGINT", "who; only `tracked` mode keeps identities through close passes"),
    *columns("x y z", "DOUBLE", "metres in the room"),
    *columns("vx vy", "DOUBLE", "m/s; `tracked` mode only"),
    *columns("sigma_x sigma_y", "DOUBLE", "standard deviations, metres"),
    *columns("weight", "DOUBLE", "confidence, from 0 to 1"),
    *columns("measured", "BOOLEAN", "false while the position is held, with no radar measuring it"),
)
MODE = columns("mode", "VARCHAR", "the fusion mode")

TABLES = (
    Table(
        "radar_capture",
        "captures",
        "One detection as it was read. A frame without detections is one row without a position.",
        (*_FRAME, *columns("x y z", "FLOAT", "metres right of, ahead of and above the radar"), *_ECHO),
    ),
    Table(
        "capture_radars",
        "captures",
        "One radar of the capture, and how its file was read.",
        (
            *RADAR,
            *columns("format", "VARCHAR", "CSV, the TI layout, or simulated"),
            *columns("frames points", "BIGINT", "read"),
            *columns("frames_dropped bytes_skipped points_dropped", "BIGINT", "lost to damage"),
            *columns("frames_missing", "BIGINT", "absent from the file"),
            *columns("period_s", "DOUBLE", "the frame period"),
            *columns("clock", "VARCHAR", "where the times came from"),
        ),
    ),
    Table(
        "capture_truth",
        "captures",
        "One person at one time, from `truth.csv`.",
        (*TIME, *columns("target", "VARCHAR", "who"), *columns("x y", "DOUBLE", "metres in the room")),
    ),
    Table(
        "cleaned_points",
        "captures",
        "One detection in the room. A frame without detections is one row without a position.",
        (
            *_FRAME,
            *columns("x y z", "FLOAT", "metres in the room"),
            *_ECHO,
            *columns("cluster", "INTEGER", "DBSCAN's label; -1 for an outlier, and throughout in `tracked` mode"),
        ),
    ),
    Table("gmm_fits", "captures", "One component of the mixture fitted to one frame.", (*TIME, *RADAR, *COMPONENT)),
    Table("fused_posteriors", "captures", "One component of the posterior at one update.", (*TIME, *COMPONENT)),
    Table("positions", "captures", "One person at one update.", POSITION),
    Table(
        "candidates",
        "captures",
        "One track at one update at which it is not reported, kept for hindsight. It is negative until it has a name.",
        POSITION,
        is_asset=False,
    ),
    Table(
        "sidelink_load",
        "captures",
        "What one radar sent at one update.",
        (
            *TIME,
            *RADAR,
            *columns(
                "points", "BIGINT", "its points that were fitted: those that are not outliers, or all in `tracked` mode"
            ),
            *columns("messages bytes", "BIGINT", "sent, each broadcast counted once"),
            *columns("numbers", "BIGINT", "the paper's count of 64-bit numbers for the same messages"),
            *columns("packets", "BIGINT", "sent, counted once for each receiver"),
            *columns("delivered delivered_bytes", "BIGINT", "its packets that arrived at this update"),
        ),
    ),
    Table(
        "fusion_metrics",
        "captures",
        "The capture as a whole. The scores are NULL without a `truth.csv`.",
        (
            *MODE,
            *columns("viewpoint", "VARCHAR", "the radar or server whose positions these are"),
            *columns("simulated", "BOOLEAN", "the points, or a JCAS sidelink, come from this project's simulators"),
            *columns("tracks", "BIGINT", "distinct track numbers"),
            *columns("gospa_m", "DOUBLE", "GOSPA with p = 1, c = 0.5 m and α = 2, mean over time"),
            *columns("mae_m mae_x_m mae_y_m", "DOUBLE", "mean absolute error per axis over matched people"),
            *columns("unresolved", "DOUBLE", "share of the pairs under 1 m apart of whom either is unmatched"),
            *columns("switches missed false matched close_pairs", "BIGINT", "counts over all truth times"),
        ),
    ),
)
