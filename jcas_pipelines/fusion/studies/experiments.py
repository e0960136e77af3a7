"""The paper's Figures 4 to 6 and Table I for any capture with truth. Each variant is fused once."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from jcas_pipelines.errors import InputError
from jcas_pipelines.fusion.batch import Recording, RecordingWithTruth, fuse
from jcas_pipelines.fusion.cleaning import clean
from jcas_pipelines.fusion.paper.mixtures import kl_divergence
from jcas_pipelines.fusion.scoring import CLOSE_M, WARM_UP_S, score
from jcas_pipelines.fusion.settings import SERVER_NAME, FusionSettings
from jcas_pipelines.fusion.studies.intervals import metrics_with_intervals
from jcas_pipelines.fusion.tables import Fused, mixtures_of
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.frame import run_starts

MAX_POINTS = 8_000_000  # the cleaned points are shared in memory; a longer capture is studied up to here
MAX_DIVERGENCES = 900  # per variant, as in the paper
JSON_FRAMES = 300
UPDATES_SHOWN = 3
BIN_M = 0.05
BITS_PER_NUMBER = 64


class Experiments(NamedTuple):
    """The result tables; ``docs/tables.md`` describes their columns.

    A ``variant`` is ``local`` (the first radar alone), ``local:NAME`` (another radar alone), ``cooperation``,
    ``federation``, ``federation:server`` or ``tracked``.
    """

    posteriors: pd.DataFrame  # Fig. 4
    landmarks: pd.DataFrame  # the radars and people to draw in Fig. 4
    divergence: pd.DataFrame  # Fig. 5
    histograms: pd.DataFrame  # Fig. 6
    accuracy: pd.DataFrame  # Table I
    per_time: pd.DataFrame  # what Table I and the claims' intervals are computed from


def paper_experiments(
    capture: RecordingWithTruth, settings: FusionSettings | None = None, progress: Progress = silent
) -> Experiments:
    """Run every variant on ``capture``. Of ``settings``, the mode, viewpoint and wire are set here."""
    if capture.truth is None or not len(capture.truth):
        raise InputError("The experiments compare positions with the truth. Add truth.csv (time,target,x,y).")
    base = (settings or FusionSettings()).model_copy(update={"mode": "federation", "viewpoint": None, "wire": "binary"})
    cleaned, truth = [], capture.truth
    for table in clean(capture.tables(progress), capture.site, base):
        cleaned.append(table)
        if sum(map(len, cleaned)) > MAX_POINTS:
            truth = truth[truth["time"] <= table["time"].max()]
            break
    variants: dict[str, dict[str, str]] = {
        "local": {"mode": "local"},
        **{f"local:{radar.name}": {"mode": "local", "viewpoint": radar.name} for radar in capture.site.radars[1:]},
        "cooperation": {"mode": "cooperation"},
        "federation": {},
        "federation:server": {"viewpoint": SERVER_NAME},
        "tracked": {"mode": "tracked"},
    }
    runs, scores = {}, {}
    for done, (variant, changes) in enumerate(variants.items()):
        progress("fusing variants", done, len(variants))
        chosen = base.model_copy(update=changes)
        runs[variant] = Fused.concat(fuse(cleaned, capture.site, capture.period, chosen))
        per_time = score(runs[variant].positions, truth, capture.period).per_time
        load = _load(runs[variant].load, per_time["time"].to_numpy(), capture.period)
        json_bytes = load["numbers"] * _json_bytes_per_number(cleaned, capture, chosen)
        scores[variant] = per_time.join(load).assign(json_bytes=json_bytes)
    per_time, pairs = _stack(scores), _closest_pairs(truth)
    posteriors, landmarks = _consecutive_posteriors(runs, capture, truth, pairs)
    return Experiments(
        posteriors=posteriors,
        landmarks=landmarks,
        divergence=_divergence(runs, truth["time"].min() + WARM_UP_S),
        histograms=_stack({name: _histograms(run.positions, pairs, capture.period) for name, run in runs.items()}),
        accuracy=_accuracy(per_time, capture.period),
        per_time=per_time,
    )


def _stack(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["variant"]).reset_index(0).reset_index(drop=True)


def _load(load: pd.DataFrame, times: np.ndarray, period: float) -> pd.DataFrame:
    """The counts of the update nearest to each time, as means over the radars, and the bytes of a server's answer."""
    server, update = load["radar"] == SERVER_NAME, (load["time"] / period).round()
    counts = load[~server].groupby(update)[["points", "messages", "numbers", "bytes"]].sum()
    counts = counts / load["radar"][~server].nunique()
    counts["downlink_bytes"] = (load["bytes"] * server).groupby(update).sum().astype(float)
    return counts.reindex(np.round(times / period), fill_value=0.0).reset_index(drop=True)


def _json_bytes_per_number(cleaned: list[pd.DataFrame], capture: Recording, settings: FusionSettings) -> float:
    """Measured on frames spread over the capture, really encoded; NaN for a mode that has no JSON form."""
    if settings.mode in ("local", "tracked"):
        return 0.0 if settings.mode == "local" else float("nan")
    starts = [run_starts(table["radar"].cat.codes.to_numpy(), table["time"].to_numpy()) for table in cleaned]
    share, rng = JSON_FRAMES / sum(map(len, starts)), np.random.default_rng(0)
    sample = [
        table[np.repeat(rng.random(len(first)) < share, np.diff(first, append=len(table)))]
        for table, first in zip(cleaned, starts, strict=True)
    ]
    as_json = settings.model_copy(update={"wire": "json"})
    load = Fused.concat(fuse([table for table in sample if len(table)], capture.site, capture.period, as_json)).load
    load = load[load["radar"] != SERVER_NAME]
    return float(load["bytes"].sum() / max(load["numbers"].sum(), 1))


def _accuracy(per_time: pd.DataFrame, period: float) -> pd.DataFrame:
    """Table I: over all times, and split by whether any two people are close."""
    rows = []
    for variant, table in per_time.groupby("variant", sort=False):
        close = table["close_pairs"] > 0
        for situation, part in {"all": table, "apart": table[~close], "close": table[close]}.items():
            if len(part):
                mean, to_kbps = part.mean(numeric_only=True), 8e-3 / period
                matched = mean["matched"] or np.nan
                rows.append(
                    {
                        "variant": variant,
                        "situation": situation,
                        "updates": len(part),
                        **metrics_with_intervals(part),
                        "mae_x_m": mean["error_x_m"] / matched,
                        "mae_y_m": mean["error_y_m"] / matched,
                        "anyone_missed": (part["missed"] > 0).mean(),
                        "false_per_update": mean["false"],
                        "points_per_update": mean["points"],
                        "paper_kbps": np.nan
                        if variant == "tracked"
                        else mean["numbers"] * BITS_PER_NUMBER / 8 * to_kbps,
                        "json_kbps": mean["json_bytes"] * to_kbps,
                        "binary_kbps": mean["bytes"] * to_kbps,
                        "downlink_kbps": mean["downlink_bytes"] * to_kbps,
                    }
                )
    return pd.DataFrame(rows)


def _closest_pairs(truth: pd.DataFrame) -> pd.DataFrame:
    """The two people nearest to each other at each scored time that has two."""
    people = truth[truth["time"] >= truth["time"].min() + WARM_UP_S]
    people = people.assign(target=pd.factorize(people["target"])[0])
    pairs = people.merge(people, on="time", suffixes=("_a", "_b")).query("target_a < target_b")
    pairs = pairs.assign(separation=np.hypot(pairs["x_b"] - pairs["x_a"], pairs["y_b"] - pairs["y_a"]))
    return pairs.sort_values(["time", "separation"]).drop_duplicates("time")


def _consecutive_posteriors(
    runs: dict[str, Fused], capture: Recording, truth: pd.DataFrame, pairs: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fig. 4, in the middle of the longest spell for which two people are close; else in the middle of the capture."""
    close = pairs["separation"] < CLOSE_M
    spells = (~close).cumsum()[close]
    candidates = pairs["time"][close][spells == spells.mode().min()] if close.any() else truth["time"].sort_values()
    numbers = round(candidates.iloc[len(candidates) // 2] / capture.period) + np.arange(UPDATES_SHOWN)

    def shown(table: pd.DataFrame) -> pd.DataFrame:
        update = (table["time"] / capture.period).round()
        return table.assign(update=(update - numbers[0] + 1).astype(np.int64))[update.isin(numbers)]

    people = shown(truth).drop_duplicates(["update", "target"])
    marks = [("person", str(row.target), row.update, row.x, row.y) for row in people.itertuples()]
    marks += [("radar", radar.name, 0, *radar.position[:2]) for radar in capture.site.radars]
    landmarks = pd.DataFrame(marks, columns=["kind", "name", "update", "x", "y"])
    return _stack({variant: shown(run.posteriors) for variant, run in runs.items()}), landmarks


def _divergence(runs: dict[str, Fused], start: float) -> pd.DataFrame:
    """Fig. 5: D_KL[global ‖ variant], the global posterior being cooperation's. NaN where the variant's is empty."""
    reference = mixtures_of(runs["cooperation"].posteriors)
    times = np.array([time for time in reference if time >= start])
    times = times[np.unique(np.linspace(0, len(times) - 1, min(len(times), MAX_DIVERGENCES)).astype(int))]
    tables = {}
    for variant in runs.keys() - {"cooperation", "tracked"}:
        mixtures = mixtures_of(runs[variant].posteriors)
        values = [kl_divergence(reference[t], mixtures[t], samples=500) if t in mixtures else np.nan for t in times]
        tables[variant] = pd.DataFrame({"time": times, "divergence_nats": np.array(values, float)})
    return _stack({variant: tables[variant] for variant in runs if variant in tables})


def _histograms(positions: pd.DataFrame, pairs: pd.DataFrame, period: float) -> pd.DataFrame:
    """Fig. 6: positions along the line through the closest two people, from the point midway between them.

    The paper's people stand on landmarks. Ours move, so each position keeps its offset from the nearer of the two,
    who are drawn at their median separation. Positions over 1 m from both are left out.
    """
    pairs = pairs.assign(update=(pairs["time"] / period).round()).drop_duplicates("update")
    found = positions[["x", "y"]].assign(update=(positions["time"] / period).round())
    rows = []
    for situation, part in pairs.groupby(np.where(pairs["separation"] < CLOSE_M, "close", "apart")):
        both, half = part.merge(found, on="update"), part["separation"].median() / 2
        place, a, b = (both[f"x{who}"].to_numpy() + 1j * both[f"y{who}"].to_numpy() for who in ("", "_a", "_b"))
        nearer_b = np.abs(place - b) < np.abs(place - a)
        offset = (place - np.where(nearer_b, b, a)) * np.exp(-1j * np.angle(b - a))
        along = (offset.real + np.where(nearer_b, half, -half))[np.abs(offset) < CLOSE_M]
        bins, counts = np.unique(np.round(along / BIN_M), return_counts=True)
        rows += [(situation, half, b * BIN_M, n / (2 * len(part))) for b, n in zip(bins, counts, strict=True)]
    table = pd.DataFrame(rows, columns=["situation", "true_m", "position_m", "share"])
    return table.astype({"situation": str, "true_m": float, "position_m": float, "share": float})
