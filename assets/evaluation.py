"""A trained model and the baselines on another channel, or along a setting."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
from pydantic import Field

from assets.outputs import options, output, outs
from assets.partitions import experiments
from jcas_pipelines.autoencoder.evaluation.plan import Plan
from jcas_pipelines.settings import validate
from jcas_pipelines.store.parquet import Stored
from resources.models import AutoencoderModel
from resources.progress import reporter
from resources.store import Store
from resources.strict import StrictConfig


class EvaluationConfig(StrictConfig):
    """What to evaluate. With nothing set: sensing and the link against their SNRs, on the model's own channel."""

    overrides: dict[str, Any] = Field(default={}, description="Changes, such as {swerling: 1, snapshots: 4}")
    along: dict[str, Any] = Field(default={}, description="A curve for each, such as {array.phase_deg: [0, 5, 10]}")
    scenes: int | None = Field(default=None, description="At each point; by default up to 20,000")
    baselines: bool = True
    recalibrate: bool = Field(default=False, description="Set each threshold anew at each point")


@dg.multi_asset(outs=outs("curves", "roc"), **options(experiments, group="evaluation", pool="training"))
def evaluate(
    context: dg.AssetExecutionContext,
    config: EvaluationConfig,
    stage_3: Stored,
    autoencoder_model: AutoencoderModel,
    store: Store,
) -> Iterator[dg.Output]:
    """Judge the trained model beside the classical methods, without training again."""
    from jcas_pipelines.autoencoder.evaluation import curves
    from jcas_pipelines.report.curve_figures import curves_figure, roc_figure

    plan = validate(Plan, config.model_dump(), "the evaluation").model_dump(mode="json")
    rows, roc = curves.evaluate(autoencoder_model.load(stage_3), **plan, progress=reporter())
    about = {"evaluation": plan, "model_hash": stage_3.provenance["content_hash"]}
    yield output(store.write(context, rows, "curves", config=about), curves_figure(rows), named=True)
    yield output(store.write(context, roc, "roc", config=about), roc_figure(roc), named=True)
