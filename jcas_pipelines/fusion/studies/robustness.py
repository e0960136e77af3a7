"""What the paper leaves as future work: clocks, a faulty sidelink, topology and unequal radars.

One simulated scene, changed in one respect at a time.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from jcas_pipelines.fusion.batch import fuse
from jcas_pipelines.fusion.cleaning import clean
from jcas_pipelines.fusion.scoring import score
from jcas_pipelines.fusion.settings import MODES, SERVER_NAME, FusionSettings, SidelinkSettings
from jcas_pipelines.fusion.studies.intervals import metrics_with_intervals
from jcas_pipelines.fusion.tables import Fused
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.simulator import load_scenario, simulate

STUDIES = ("clock_offset_s", "loss", "delay_s", "topology", "beam_deg", "fov_deg", "density")

RADARS = (
    {"name": "south", "position": (3, 0, 1.2), "yaw_deg": 0},
    {"name": "west", "position": (0, 2.6, 1.2), "yaw_deg": -85},
    {"name": "north", "position": (3.3, 6, 1.2), "yaw_deg": 177},
    {"name": "east", "position": (6, 3.4, 1.2), "yaw_deg": 88},
)
PEOPLE = 3
HEARS = {  # whom each of RADARS hears
    "full": (None,) * 4,
    "ring": (["west", "east"], ["south", "north"], ["west", "east"], ["north", "south"]),
    "line": (["west"], ["south", "north"], ["west", "east"], ["north"]),
    "one-way ring": (["west"], ["north"], ["east"], ["south"]),
}


class _Case(NamedTuple):
    study: str
    level: float | str
    radars: Sequence[dict[str, Any]] = ({},) * len(RADARS)  # changes to each of RADARS
    link: SidelinkSettings = SidelinkSettings()
    viewpoint: str | None = None


def robustness(
    seed: int = 0, seconds: float = 30.0, studies: Sequence[str] = STUDIES, progress: Progress = silent
) -> pd.DataFrame:
    """One row per study, level and mode, from the first radar's viewpoint: four radars, three people, 10 Hz."""
    cases, rows = [case for case in _cases(seed) if case.study in studies], []
    for done, case in enumerate(cases):
        progress("robustness studies", done, len(cases))
        radars = [radar | changes for radar, changes in zip(RADARS, case.radars, strict=True)]
        capture = simulate(
            load_scenario("empty", {"seed": seed, "seconds": seconds, "radars": radars, "people": PEOPLE})
        )
        cleaned = list(clean(capture.tables(), capture.site, FusionSettings(mode="federation")))
        label = (
            {"level": case.level, "value": float("nan")}
            if isinstance(case.level, str)
            else {"level": f"{case.level:g}", "value": float(case.level)}
        )
        for mode in MODES:
            viewpoint = None if mode == "local" else case.viewpoint
            settings = FusionSettings(mode=mode, viewpoint=viewpoint, sidelink=case.link)
            run = Fused.concat(fuse(cleaned, capture.site, capture.period, settings))
            metrics = metrics_with_intervals(score(run.positions, capture.truth, capture.period).per_time)
            rows.append({"study": case.study, **label, "mode": mode, **metrics, **_load(run.load, seconds)})
    return pd.DataFrame(rows)


def _cases(seed: int) -> Iterator[_Case]:
    for error in (0, 0.05, 0.1, 0.2, 0.5):  # the first radar keeps true time; the others are late, early, late
        yield _Case("clock_offset_s", error, [{"clock_error_s": sign * error} for sign in (0, 1, -1, 1)])
    for loss in (0, 0.2, 0.5, 0.8):
        yield _Case("loss", loss, link=SidelinkSettings(loss=loss, seed=seed))
    for delay in (0, 0.05, 0.1, 0.2, 0.5):
        yield _Case("delay_s", delay, link=SidelinkSettings(delay_s=delay))
    yield _Case("topology", SERVER_NAME, viewpoint=SERVER_NAME)
    for name, hears in HEARS.items():
        yield _Case("topology", name, [{"neighbours": neighbours} for neighbours in hears])
    for beam in (12, 25, 50, 75):  # here and below, the second and fourth radars differ from the rest
        yield _Case("beam_deg", beam, [{}, {"sensor": {"beam_deg": beam}}] * 2)
    for fov in (30, 60, 120):
        yield _Case("fov_deg", fov, [{}, {"fov_deg": fov}] * 2)
    for density in (0.3, 1, 4):  # of all radars
        yield _Case("density", density, [{"sensor": {"density": density}}] * len(RADARS))


def _load(load: pd.DataFrame, seconds: float) -> dict[str, float]:
    uplink = load[load["radar"] != SERVER_NAME]
    single = uplink["bytes"][uplink["messages"] == 1]
    messages = max(uplink["messages"].sum(), 1)
    return {
        "numbers_per_message": uplink["numbers"].sum() / messages,
        "bytes_per_message": uplink["bytes"].sum() / messages,
        "largest_message_bytes": float(single.max()) if len(single) else 0.0,
        "delivered_kbps": load["delivered_bytes"].sum() * 8e-3 / seconds,
    }
