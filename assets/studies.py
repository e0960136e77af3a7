"""The fusion paper's experiments on one capture."""

from collections.abc import Iterator

import dagster as dg

from assets.outputs import options, output, outs
from assets.partitions import captures
from jcas_pipelines.store.parquet import Stored
from resources.models import FusionModel
from resources.progress import reporter
from resources.store import Store
from resources.stored_capture import StoredCapture

STUDIES = {
    "study_posteriors": "posteriors",
    "study_landmarks": "landmarks",
    "divergence": "divergence",
    "position_histograms": "histograms",
    "mode_accuracy": "accuracy",
    "mode_scores": "per_time",
}
"""Each table with the field of ``fusion.studies.Experiments`` that fills it."""


@dg.multi_asset(outs=outs(*STUDIES), **options(captures, group="fusion_studies", pool="fusion"))
def study(
    context: dg.AssetExecutionContext,
    radar_capture: Stored,
    capture_truth: Stored,
    fusion_model: FusionModel,
    store: Store,
) -> Iterator[dg.Output]:
    """Fuse the capture once in each variant, and derive the paper's Figs. 4 to 6 and Table I from those runs."""
    from jcas_pipelines.fusion.studies.experiments import paper_experiments
    from jcas_pipelines.report.sections.study import study_figures, table_one

    settings = fusion_model.settings
    found = paper_experiments(StoredCapture(radar_capture, capture_truth), settings, reporter())
    config = {"fusion": settings.model_dump(mode="json")}
    tables = {name: store.write(context, getattr(found, field), name, config=config) for name, field in STUDIES.items()}
    plots = {name: figure for name, (_, figure) in study_figures(tables).items()}
    numbers = {
        "mode_accuracy": {"figures": table_one(found.accuracy)},
        "divergence": {"medians": found.divergence.groupby("variant")["divergence_nats"].median().reset_index()},
    }
    for name, stored in tables.items():
        yield output(stored, plots.get(name), named=True, **numbers.get(name, {}))
