"""How well the network locates people, against the link's SNR and symbol budget."""

import math
from collections.abc import Iterable, Iterator

import pandas as pd

from jcas_pipelines.autoencoder.model import Model
from jcas_pipelines.autoencoder.runtime import fixed_threads
from jcas_pipelines.fusion.batch import RecordingWithTruth, fuse
from jcas_pipelines.fusion.cleaning import clean
from jcas_pipelines.fusion.modes import viewpoint_index
from jcas_pipelines.fusion.scoring import score
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.fusion.sidelink import IdealSidelink, Sidelink
from jcas_pipelines.joint.bearings import Bearings
from jcas_pipelines.joint.link import JcasSidelink
from jcas_pipelines.joint.results import COLUMNS
from jcas_pipelines.joint.settings import JointSettings, check_model
from jcas_pipelines.progress import Progress, silent


@fixed_threads(1)  # each message is a few small operations
def sweep(
    capture: RecordingWithTruth,
    model: Model,
    settings: JointSettings | None = None,
    fusion: FusionSettings | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Fuse the capture over the model's link: one row of ``results.COLUMNS`` per mode, link and use of bearings.

    ``fusion`` gives all but the mode and the sidelink. Without truth there are no bearings, and the scores are NaN.
    """
    check_model(model.experiment)
    settings, fusion = settings or JointSettings(), fusion or FusionSettings()
    site, period, truth = capture.site, capture.period, capture.truth
    viewpoint = viewpoint_index(site, fusion)
    tables = list(_first_seconds(capture.tables(progress), settings.seconds))
    first, last = (float(tables[0].time.min()), float(tables[-1].time.max())) if tables else (0.0, 0.0)
    bearings = None
    if truth is not None and truth.time.max() > first + settings.seconds:
        truth = truth[truth.time <= last]
    if truth is not None and settings.bearings and "tracked" in settings.modes:
        bearings = Bearings(model, site, period, truth, settings.snapshots, settings.seed)

    def scores(cleaned: list[pd.DataFrame], how: FusionSettings, link: Sidelink, hook: Bearings | None) -> dict:
        positions = pd.concat(chunk.positions for chunk in fuse(cleaned, site, period, how, link, hook))
        if truth is None:
            return {"gospa": math.nan, "unresolved": math.nan}
        scored = score(positions, truth, period)
        return {"gospa": scored.gospa_m, "unresolved": scored.unresolved}

    rows: list[dict] = []
    modes = dict.fromkeys(settings.modes)
    total = len(settings.links()) * (len(modes) + (bearings is not None))
    for mode in modes:
        how = fusion.model_copy(update={"mode": mode})
        cleaned = list(clean(tables, site, how))
        ideal = scores(cleaned, how, IdealSidelink(), None)["gospa"]
        for hook in (None, bearings) if bearings and mode == "tracked" else (None,):
            for point in settings.links():
                progress("joint sweep", len(rows), total)
                link = JcasSidelink(model, point, listeners={viewpoint} if mode == "cooperation" else None)
                row = {"mode": mode, "comm_snr_db": point.comm_snr_db, "symbols": point.symbols, "ideal_gospa": ideal}
                row |= {"bearings": hook is not None, "simulated": "link and echoes" if hook else "link"}
                rows.append(row | scores(cleaned, how, link, hook) | _link_figures(link))
    progress("joint sweep", total, total)
    return pd.DataFrame(rows).assign(w_r=model.experiment.training.radar_weight, seconds=last - first)[list(COLUMNS)]


def _first_seconds(tables: Iterable[pd.DataFrame], seconds: float) -> Iterator[pd.DataFrame]:
    end = None
    for table in filter(len, tables):
        end = table.time.iloc[0] + seconds if end is None else end
        if table.time.iloc[0] > end:
            return
        yield table[table.time <= end]


def _link_figures(link: JcasSidelink) -> dict[str, float]:
    traffic = link.traffic
    packets = traffic.packets or math.nan
    return {
        "delivered": traffic.delivered / packets,
        "thinned": traffic.thinned / packets,
        "dropped": traffic.dropped / packets,
        "symbols_per_message": traffic.symbols / packets,
        "goodput": traffic.delivered_bits / (traffic.symbols or math.nan),
        "bmi_bits": link.bmi_bits(),
    }
