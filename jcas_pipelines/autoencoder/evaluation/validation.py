"""The result tables of a trained model."""

import numpy as np
import pandas as pd
import torch

from jcas_pipelines.autoencoder.evaluation import metrics
from jcas_pipelines.autoencoder.evaluation.published import SWEEP, VALIDATION, Protocol, published_metrics
from jcas_pipelines.autoencoder.evaluation.trials import Bench
from jcas_pipelines.autoencoder.model import Model
from jcas_pipelines.autoencoder.runtime import workers
from jcas_pipelines.autoencoder.training.losses import distances, merged_distance
from jcas_pipelines.progress import Progress, silent


def validate(model: Model, progress: Progress = silent) -> pd.DataFrame:
    """One row per metric at one snapshot: ``snapshots``, ``metric``, ``value``, and ``low`` to ``high`` at 95%."""
    experiment, bench = model.experiment, Bench(model.channel, model.signal)
    progress("validation", 0, 1)
    with workers(experiment.training.threads) as pool:
        sensing, link = pool.submit(_sensing, model, 1, VALIDATION), pool.submit(bench.link, model.receiver.receive)
        gaps = distances(model.signal.constellation)
        exact = model.channel.signal_metrics(model.signal) | {
            "least_distance": float(gaps.min()),
            "merged_pairs": float((gaps < merged_distance(experiment.messages)).sum()),
            "amplitude_spread": float(np.abs(model.constellation).std()),
        }
    progress("validation", 1, 1)
    transmitter = bench.table({name: (value, value, value) for name, value in exact.items()})
    return pd.concat([link.result(), sensing.result()[0], transmitter, *sensing.result()[2:]], ignore_index=True)


def snapshot_sweep(model: Model, progress: Progress = silent) -> pd.DataFrame:
    """The sensing metrics at each of the experiment's snapshot counts, each with its own threshold.

    ``p_d_held`` and ``p_f_held`` keep the threshold of one snapshot, as the paper does.
    """
    counts = model.experiment.evaluation.snapshots
    tables: list[pd.DataFrame] = []
    with workers(model.experiment.training.threads) as pool:
        model.threshold(1)
        for done, each in enumerate(pool.map(lambda snapshots: _sensing(model, snapshots, SWEEP), counts), 1):
            tables += each
            progress("snapshot sweep", done, len(counts))
    return pd.concat(tables, ignore_index=True)


def _sensing(model: Model, snapshots: int, protocol: Protocol) -> list[pd.DataFrame]:
    """The metrics at the snapshot count's own threshold, the rates at the held one, and the authors' own metrics."""
    bench = Bench(model.channel, model.signal, snapshots)
    trial = bench.run(model.sense_tensor)
    own, held = (model.encoding.decide(trial.sensed.scores, model.threshold(count)) for count in (snapshots, 1))
    rates = metrics.detection_metrics(trial.counts.numpy(), held.numpy(), model.experiment.max_targets)
    tables = [bench.score(trial, own), bench.table({f"{name}_held": interval for name, interval in rates.items()})]
    return [*tables, published_metrics(model, snapshots, protocol)] if model.experiment.as_published else tables


def constellation_table(model: Model) -> pd.DataFrame:
    """One row per constellation point: ``message``, its ``bits`` as text, ``real`` and ``imag``."""
    points = model.constellation
    labels = [format(message, f"0{model.experiment.bits}b") for message in range(len(points))]
    return pd.DataFrame({"message": range(len(points)), "bits": labels, "real": points.real, "imag": points.imag})


def beam_table(model: Model) -> pd.DataFrame:
    """The beam's ``gain_db`` at each ``angle_deg``, and the ``sector`` that the angle lies in, if any."""
    experiment, degrees = model.experiment, np.linspace(-90, 90, 721)
    gain = model.channel.gain(model.signal.beam, torch.from_numpy(np.radians(degrees)))
    sectors = (experiment.radar_sector_deg, experiment.comm_sector_deg)
    sector = np.select([(start <= degrees) & (degrees <= end) for start, end in sectors], ["radar", "comm"], "")
    gain_db = 10 * gain.double().clamp(min=1e-12).log10().numpy()
    return pd.DataFrame({"angle_deg": degrees, "gain_db": gain_db, "sector": sector})
