"""Which chart shows which of a capture's tables."""

from collections.abc import Callable
from functools import partial

from jcas_pipelines.report import floor_charts as floor
from jcas_pipelines.report import time_charts as timed
from jcas_pipelines.report.chart import Chart
from jcas_pipelines.store.parquet import Stored

CHARTS: dict[str, Callable[[Stored], Chart]] = {
    "radar_capture": timed.points_chart,
    "capture_radars": floor.plan_chart,
    "capture_truth": partial(floor.paths_chart, what="True positions"),
    "cleaned_points": partial(floor.by_radar_chart, what="Detections in their radar's colour"),
    "gmm_fits": partial(floor.by_radar_chart, what="Centres of the components in their radar's colour"),
    "fused_posteriors": floor.posterior_chart,
    "positions": partial(floor.paths_chart, what="Positions"),
    "trajectories": partial(floor.paths_chart, what="Paths in hindsight"),
    "sidelink_load": timed.load_chart,
    "occupancy": timed.occupancy_chart,
    "visits": timed.visits_chart,
    "crossings": timed.crossings_chart,
    "people": timed.people_chart,
    "heat_map": floor.heat_chart,
    "outages": timed.outages_chart,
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
