"""Training and judging one experiment. Steps import torch themselves, so that loading the definitions is quick."""

from collections.abc import Iterator
from typing import Any

import dagster as dg
import pandas as pd

from assets.failures import cause_first
from assets.outputs import STORE, options, output, outs
from assets.partitions import experiments
from assets.variants import ran_as_variant
from jcas_pipelines.store.parquet import Stored
from jcas_pipelines.store.provenance import hash_data
from resources.experiments import ExperimentConfig, source_of
from resources.models import AutoencoderModel
from resources.progress import reporter
from resources.store import Store

AUTOENCODER = options(experiments, group="autoencoder", pool="training")


@dg.asset(io_manager_key=STORE, output_required=False, **AUTOENCODER)
def dataset(
    context: dg.AssetExecutionContext, config: ExperimentConfig, autoencoder_model: AutoencoderModel, store: Store
) -> Iterator[dg.Output]:
    """One row per set of scenes, with the recipe that regenerates every draw. Echoes depend on the beam in training."""
    from jcas_pipelines.autoencoder.channels.dataset import describe_dataset
    from jcas_pipelines.report.dataset_figures import dataset_figure

    with cause_first():
        experiment = autoencoder_model.choose(config.experiment(context.partition_key))
    if ran_as_variant(context, experiments, config.id_for(context.partition_key, experiment)):
        return
    recipe, sets = experiment.model_dump(mode="json"), describe_dataset(experiment)
    about = {"experiment": recipe, **autoencoder_model.own_code(experiment)}
    source = source_of(context.partition_key, experiment)
    stored = store.write(context, sets, config=about, seed=experiment.seed, input_hash=hash_data(recipe), source=source)
    yield output(stored, dataset_figure(experiment), sets=sets, seed=experiment.seed, receiver=experiment.receiver)


def _stage(number: int, previous: str, trains: str) -> dg.AssetsDefinition:
    @dg.asset(
        name=f"stage_{number}",
        description=f"One row per epoch of training {trains}, and the checkpoint at its end.",
        ins={"start": dg.AssetIn(previous)},
        io_manager_key=STORE,
        **AUTOENCODER,
    )
    def stage(
        context: dg.AssetExecutionContext, start: Stored, autoencoder_model: AutoencoderModel, store: Store
    ) -> dg.Output:
        from jcas_pipelines.report.autoencoder_figures import training_figure

        if done := store.leftover(context, start):
            history, files = done.frame(), {path.name: path.read_bytes() for path in done.files}
        else:
            history, files = autoencoder_model.train(number, start, reporter())
        last: dict[str, Any] = {name: float(value) for name, value in history.iloc[-1].drop(["stage", "epoch"]).items()}
        return output(store.write(context, history, files=files), training_figure(history), **last)

    return stage


stage_1 = _stage(1, "dataset", "communication and angle estimation")
stage_2 = _stage(2, "stage_1", "communication and detection")
stage_3 = _stage(3, "stage_2", "all networks together")


@dg.multi_asset(outs=outs("validation_metrics", "constellation", "beam_pattern", "radar_picture"), **AUTOENCODER)
def validate(
    context: dg.AssetExecutionContext, stage_3: Stored, autoencoder_model: AutoencoderModel, store: Store
) -> Iterator[dg.Output]:
    """Judge the trained model on fresh scenes, and tabulate what it transmits."""
    from jcas_pipelines.autoencoder.evaluation import validation
    from jcas_pipelines.autoencoder.ofdm.pictures import picture_table
    from jcas_pipelines.report import autoencoder_figures as figures
    from jcas_pipelines.report.dataset_figures import detection_figure
    from jcas_pipelines.report.ofdm_figures import picture_figure

    model = autoencoder_model.load(stage_3)
    metrics = validation.validate(model, reporter())
    points, beam, values = validation.constellation_table(model), validation.beam_table(model), _values(metrics)
    yield output(store.write(context, metrics, "validation_metrics"), detection_figure(metrics), named=True, **values)
    spacing = {"least_distance": values["least_distance"]}
    yield output(store.write(context, points, "constellation"), figures.constellation_figure(points), True, **spacing)
    gains = {name: values[name] for name in ("comm_gain_db", "radar_gain_db")}
    yield output(store.write(context, beam, "beam_pattern"), figures.beam_figure(beam), named=True, **gains)
    scene = picture_table(model)
    yield output(store.write(context, scene, "radar_picture"), picture_figure(scene) if len(scene) else None, True)


@dg.asset(io_manager_key=STORE, **AUTOENCODER)
def snapshot_sweep(
    context: dg.AssetExecutionContext, stage_3: Stored, autoencoder_model: AutoencoderModel, store: Store
) -> dg.Output:
    """One row per sensing metric and number of snapshots."""
    from jcas_pipelines.autoencoder.evaluation import validation
    from jcas_pipelines.report.autoencoder_figures import snapshot_figure

    sweep = validation.snapshot_sweep(autoencoder_model.load(stage_3), reporter())
    return output(store.write(context, sweep), snapshot_figure(sweep), figures=_wide(sweep, "snapshots"))


@dg.asset(io_manager_key=STORE, **AUTOENCODER)
def baselines(
    context: dg.AssetExecutionContext, stage_3: Stored, autoencoder_model: AutoencoderModel, store: Store
) -> dg.Output:
    """One row per metric of each classical method, given the trained beam and the same scenes."""
    from jcas_pipelines.autoencoder.classical import baselines as classical
    from jcas_pipelines.report.baseline_figures import baselines_figure

    rows = classical.baselines(autoencoder_model.load(stage_3), reporter())
    return output(
        store.write(context, rows), baselines_figure(rows), figures=_wide(rows[rows.snapshots == 1], "method")
    )


def _values(metrics: pd.DataFrame) -> dict[str, float]:
    return dict(zip(metrics["metric"], map(float, metrics["value"]), strict=True))


def _wide(metrics: pd.DataFrame, by: str) -> pd.DataFrame:
    chosen = metrics[metrics["metric"].isin(["bmi_bits", "p_d", "p_f", "rmse_rad", "gospa_rad", "gospa_m"])]
    return chosen.pivot(index=by, columns="metric", values="value").reset_index()
