"""The tables of the fusion paper's experiments, and of the sweep over the learned sidelink."""

from jcas_pipelines.tables.fusion import COMPONENT, MODE, TIME
from jcas_pipelines.tables.schema import Table, columns

_VARIANT = columns(
    "variant", "VARCHAR", "a mode, with `:RADAR` or `:server` for another viewpoint than the first radar"
)
_SITUATION = columns("situation", "VARCHAR", "`close` when two people are under 1 m apart, `apart`, or `all`")
_UPDATE = columns("update", "INTEGER", "1, 2 or 3")
SCORES = (
    *columns("gospa_m gospa_m_low gospa_m_high", "DOUBLE", "GOSPA and its 95% interval"),
    *columns("mae_m mae_m_low mae_m_high", "DOUBLE", "mean absolute error per axis, likewise"),
    *columns("unresolved unresolved_low unresolved_high", "DOUBLE", "share of close pairs unresolved, likewise"),
    *columns("switches", "BIGINT", "of identity"),
)

TABLES = (
    Table(
        "study_posteriors",
        "captures",
        "One component of a posterior at one of three consecutive updates (the paper's Fig. 4).",
        (*_VARIANT, *_UPDATE, *TIME, *COMPONENT),
    ),
    Table(
        "study_landmarks",
        "captures",
        "One radar or person to draw beside those posteriors.",
        (
            *columns("kind name", "VARCHAR", "`radar` or `person`, and which"),
            *_UPDATE,
            *columns("x y", "DOUBLE", "metres in the room"),
        ),
    ),
    Table(
        "divergence",
        "captures",
        "The KL divergence from the cooperative posterior to another at one update (Fig. 5).",
        (*_VARIANT, *TIME, *columns("divergence_nats", "DOUBLE", "NULL where that posterior is empty")),
    ),
    Table(
        "position_histograms",
        "captures",
        "One bin of the positions along the line through two people (Fig. 6).",
        (
            *_VARIANT,
            *_SITUATION,
            *columns("true_m", "DOUBLE", "the two stand at plus and minus this"),
            *columns("position_m share", "DOUBLE", "the bin's centre, and its share of the people"),
        ),
    ),
    Table(
        "mode_accuracy",
        "captures",
        "Accuracy and sidelink load of one variant in one situation (Table I).",
        (
            *_VARIANT,
            *_SITUATION,
            *columns("updates", "BIGINT", "how many were scored"),
            *SCORES,
            *columns("mae_x_m mae_y_m", "DOUBLE", "mean absolute error along each axis"),
            *columns("anyone_missed", "DOUBLE", "share of the updates"),
            *columns("false_per_update points_per_update", "DOUBLE", "false positions; points of one radar"),
            *columns("paper_kbps json_kbps binary_kbps", "DOUBLE", "one radar's load: by the paper's count, and sent"),
            *columns("downlink_kbps", "DOUBLE", "a parameter server's answers"),
        ),
    ),
    Table(
        "mode_scores",
        "captures",
        "One variant at one truth time: what Table I and its intervals are computed from.",
        (
            *_VARIANT,
            *TIME,
            *columns("gospa_m error_x_m error_y_m", "DOUBLE", "GOSPA, and absolute errors summed over matched people"),
            *columns("people matched missed false close_pairs unresolved_pairs switches", "BIGINT", "counts"),
            *columns("points messages numbers bytes json_bytes", "DOUBLE", "means over the radars"),
            *columns("downlink_bytes", "DOUBLE", "a parameter server's answer"),
        ),
    ),
    Table(
        "joint_sweep",
        "links",
        "One fusion mode over one setting of the simulated JCAS sidelink.",
        (
            *MODE,
            *columns("comm_snr_db", "DOUBLE", "per antenna, before the beam's gain"),
            *columns("symbols", "BIGINT", "one radar's budget for one update"),
            *columns("w_r", "DOUBLE", "the weight of sensing in the model's training"),
            *columns("bearings", "BOOLEAN", "the tracker also had bearings from simulated echoes"),
            *columns("delivered", "DOUBLE", "share of the packets"),
            *columns("goodput", "DOUBLE", "message bits delivered per symbol sent"),
            *columns("gospa unresolved", "DOUBLE", "metres, and share of close pairs; NULL without a truth"),
            *columns("simulated", "VARCHAR", "`link`, or `link and echoes`"),
            *columns("ideal_gospa", "DOUBLE", "of the same mode over the ideal sidelink"),
            *columns("bmi_bits", "DOUBLE", "measured on the symbols that were sent"),
            *columns("thinned dropped", "DOUBLE", "shares of the packets that did not fit the budget"),
            *columns("symbols_per_message seconds", "DOUBLE", "the mean; how much of the capture was used"),
        ),
    ),
)
