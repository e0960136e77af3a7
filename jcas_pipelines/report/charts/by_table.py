"""Which chart shows which of a capture's tables."""

from collections.abc import Callable
from functools import partial

from jcas_pipelines.report.charts import floors, timelines
from jcas_pipelines.report.charts.svg import Chart
from jcas_pipelines.store.parquet import Stored

CHARTS: dict[str, Callable[[Stored], Chart]] = {
    "radar_capture": timelines.points_chart,
    "capture_radars": floors.plan_chart,
    "capture_truth": partial(floors.paths_chart, what="True positions"),
    "cleaned_points": partial(floors.by_radar_chart, what="Detections in their radar's colour"),
    "gmm_fits": partial(floors.by_radar_chart, what="Centres of the components in their radar's colour"),
    "fused_posteriors": floors.posterior_chart,
    "positions": partial(floors.paths_chart, what="Positions"),
    "trajectories": partial(floors.paths_chart, what="Paths in hindsight"),
    "sidelink_load": timelines.load_chart,
    "occupancy": timelines.occupancy_chart,
    "visits": timelines.visits_chart,
    "crossings": timelines.crossings_chart,
    "people": timelines.people_chart,
    "heat_map": floors.heat_chart,
    "outages": timelines.outages_chart,
}
"""Each takes the table, which must have rows."""

EMPTY_BECAUSE = {
    "radar_picture": "Only an OFDM model measures range.",
    **dict.fromkeys(("capture_truth", "scores"), "The capture has no truth.csv, or nobody is in it."),
    **dict.fromkeys(("positions", "trajectories", "people", "heat_map", "fused_posteriors"), "Nobody was found."),
    "visits": "Nobody entered a zone, or site.yaml names no zones.",
    "crossings": "Nobody crossed a line, or site.yaml names no lines.",
    "outages": "No radar fell silent.",
}
