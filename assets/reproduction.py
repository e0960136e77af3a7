"""The nightly reproduction: fresh runs of both papers, each claim beside our figure, and the report."""

import zlib
from collections.abc import Iterator
from typing import Any

import dagster as dg
import pandas as pd
from filelock import FileLock
from pydantic import Field

from assets.outputs import STORE, options, output
from assets.partitions import nights
from assets.studies import STUDIES
from jcas_pipelines.autoencoder.presets import resolve_experiment
from jcas_pipelines.home import home
from jcas_pipelines.store.layout import Partition
from resources.experiments import register_experiment
from resources.progress import reporter
from resources.store import Store
from resources.strict import StrictConfig
from resources.workers import Task, run_all

NIGHT = options(nights, group="reproduction", pool="nightly")
MADE_BY_ITS_RUNS = [
    dg.AssetDep(name, partition_mapping=dg.AllPartitionMapping())
    for name in ("validation_metrics", "snapshot_sweep", "baselines", "mode_accuracy")
]
CHECKS = [
    dg.AssetCheckSpec(name, asset="reproduction_report", blocking=True, description=description)
    for name, description in {
        "no_claim_regressed": "Every claim that we are known to reproduce still holds.",
        "all_runs_finished": "No claim is missing because its run failed.",
    }.items()
]


class NightConfig(StrictConfig):
    """A night other than the full one."""

    presets: list[str] | None = Field(
        default=None, description="The experiments to train; by default all that claims need"
    )
    settings: dict[str, Any] = Field(default={}, description="Changes to every experiment")
    scene: str = Field(default="simulated-paper", description="The built-in capture for the fusion paper's experiments")


class RobustnessConfig(StrictConfig):
    """The length of the simulated scenes."""

    seconds: float = 30.0


def seed_of(night: str) -> int:
    """Each night has a seed of its own, and the same one if it is run again."""
    return zlib.crc32(night.encode()) >> 1


@dg.asset(io_manager_key=STORE, deps=MADE_BY_ITS_RUNS, **NIGHT)
def nightly_runs(context: dg.AssetExecutionContext, config: NightConfig, store: Store) -> dg.Output:
    """One row per run that the night starts, one a core: each experiment that a claim needs, and the fusion study."""
    from jcas_pipelines.autoencoder.claims import AWAY_FROM_TRAINING, EXPERIMENTS

    seed, tasks = seed_of(context.partition_key), {}
    for preset in EXPERIMENTS if config.presets is None else config.presets:
        experiment, name = resolve_experiment(preset, seed, config.settings), f"nightly-{preset}"
        tasks[preset] = Task.training(register_experiment(name, None, experiment), experiment)
    study = ["study", config.scene, "--seed", str(seed)]
    tasks[config.scene] = Task(study, Partition.of("captures", config.scene), "mode_accuracy")
    with FileLock(home() / ".nightly.lock"):  # all nights train under the same ids
        run_all(list(tasks.values()), reporter())
        if "best" in tasks and tasks["best"].run_id:
            best = tasks["best"].partition
            tasks["best, evaluated"] = Task(["evaluate", *best.ids, *AWAY_FROM_TRAINING], best, "curves")
            run_all([tasks["best, evaluated"]], reporter())
    rows = pd.DataFrame(
        [
            (t.partition.line, preset, t.partition.ids[0], seed, t.run_id, t.seconds, t.error)
            for preset, t in tasks.items()
        ],
        columns=["line", "preset", "id", "seed", "run_id", "seconds", "error"],
    )
    stored = store.write(
        context, rows, config={"night": config.model_dump()}, seed=seed, input_hash=context.partition_key
    )
    return output(stored, runs=rows[["preset", "seconds", "error"]], seed=seed)


@dg.asset(io_manager_key=STORE, **NIGHT)
def robustness(context: dg.AssetExecutionContext, config: RobustnessConfig, store: Store) -> dg.Output:
    """One row per mode and change of a simulated scene: clock offset, loss, delay, topology and unequal radars."""
    from jcas_pipelines.fusion.studies.robustness import robustness as run_studies
    from jcas_pipelines.report.study_figures import robustness_figure

    seed = seed_of(context.partition_key)
    rows = run_studies(seed, config.seconds, progress=reporter())
    about = {"robustness": config.model_dump()}
    stored = store.write(context, rows, config=about, seed=seed, input_hash=context.partition_key)
    return output(stored, robustness_figure(rows))


@dg.asset(io_manager_key=STORE, **NIGHT)
def claims(
    context: dg.AssetExecutionContext, nightly_runs: pd.DataFrame, robustness: pd.DataFrame, store: Store
) -> dg.Output:
    """One row per claim: the published value, ours with its interval, the verdict, and the change since last night."""
    from jcas_pipelines.autoencoder.claims import autoencoder_claims
    from jcas_pipelines.fusion.studies.experiments import Experiments
    from jcas_pipelines.fusion.studies.verdicts import fusion_claims
    from jcas_pipelines.report.sections.claims import judge
    from jcas_pipelines.report.sections.night import Night, earlier_claims

    night = Night(home(), nightly_runs)
    found = []
    if night.experiments:
        tables = map(night.joined, ("validation_metrics", "snapshot_sweep", "baselines"))
        found += autoencoder_claims(pd.concat(tables), night.joined("history"), night.curves)
    if night.study:
        study = Experiments(**{field: night.study[name].frame() for name, field in STUDIES.items()})
        found += fusion_claims(study, robustness)
    rows = judge(found, earlier_claims(home(), context.partition_key))
    return output(store.write(context, rows), claims=rows[["claim", "published", "ours", "verdict", "change", "cause"]])


@dg.asset(io_manager_key=STORE, check_specs=CHECKS, **NIGHT)
def reproduction_report(
    context: dg.AssetExecutionContext,
    nightly_runs: pd.DataFrame,
    robustness: pd.DataFrame,
    claims: pd.DataFrame,
    store: Store,
) -> Iterator[dg.Output | dg.AssetCheckResult]:
    """How many claims had each verdict, and the night's page. The checks come last, so a red night is stored too."""
    from jcas_pipelines.report.page import write_page
    from jcas_pipelines.report.sections.claims import REGRESSED
    from jcas_pipelines.report.sections.night import TITLE, night_sections

    night = context.partition_key
    sections = night_sections(home(), night, nightly_runs, robustness, claims)
    path = write_page(home() / "reports" / f"{night}.html", TITLE, sections)
    counts = claims["verdict"].value_counts().rename("claims").reset_index()
    stored = store.write(context, counts, files={"report.html": path.read_bytes()})
    yield output(stored, verdicts=counts, page=dg.MetadataValue.path(path))
    regressed, failed = claims[claims["verdict"] == REGRESSED], nightly_runs.dropna(subset="error")
    faults = (list(regressed["claim"]), list(failed["preset"] + ": " + failed["error"]))
    for check, names in zip(CHECKS, faults, strict=True):
        yield dg.AssetCheckResult(check_name=check.name, passed=not names, description="; ".join(names) or None)
