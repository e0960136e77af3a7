"""Where the two lines meet: a capture fused over a trained model's link."""

from typing import Any

import dagster as dg
from pydantic import Field

from assets.outputs import STORE, options, output
from assets.partitions import links
from jcas_pipelines.joint.results import describe_best
from jcas_pipelines.joint.settings import JointSettings
from jcas_pipelines.settings import validate
from jcas_pipelines.store.parquet import Stored
from resources.models import AutoencoderModel, FusionModel
from resources.progress import reporter
from resources.store import Store
from resources.stored_capture import StoredCapture
from resources.strict import StrictConfig


class JointConfig(StrictConfig):
    """The sweep."""

    settings: dict[str, Any] = Field(default={}, description="Changes, such as {comm_snr_db: [0, 10], bearings: false}")


@dg.asset(io_manager_key=STORE, **options(links, group="joint", pool="training"))
def joint_sweep(
    context: dg.AssetExecutionContext,
    config: JointConfig,
    radar_capture: Stored,
    capture_truth: Stored,
    stage_3: Stored,
    autoencoder_model: AutoencoderModel,
    fusion_model: FusionModel,
    store: Store,
) -> dg.Output:
    """One row per fusion mode and setting of the simulated JCAS sidelink: delivery, goodput and accuracy."""
    from jcas_pipelines.joint.sweep import sweep
    from jcas_pipelines.report.joint_figures import joint_figure

    settings, fusion = validate(JointSettings, config.settings, "the joint settings"), fusion_model.settings
    capture, model = StoredCapture(radar_capture, capture_truth), autoencoder_model.load(stage_3)
    rows = sweep(capture, model, settings, fusion, reporter())
    about = {
        "joint": settings.model_dump(mode="json"),
        "fusion": fusion.model_dump(mode="json"),
        "model_hash": stage_3.provenance["content_hash"],
    }
    stored = store.write(
        context, rows, config=about, seed=settings.seed, input_hash=radar_capture.provenance["input_hash"]
    )
    return output(stored, joint_figure(rows), best=describe_best(rows))
