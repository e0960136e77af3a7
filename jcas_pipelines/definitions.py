"""The one place where assets, resources, jobs, the schedule and the sensor are put together."""

import os
import sys
from pathlib import Path
from typing import Any

import dagster as dg

from jcas_pipelines.deployment import BROKER

# Dagster puts the working folder first on the path, where a user's own assets/ or resources/ would shadow ours.
_ROOT = str(Path(__file__).resolve().parent.parent)
sys.path.insert(0, _ROOT)
try:
    from assets import answers, autoencoder, capture, evaluation, fusion, inbox, jobs, joint, reproduction, studies
    from resources.models import AutoencoderModel, FusionModel
    from resources.readers import ReplayReader, SerialReader
    from resources.sidelink import Sidelink
    from resources.store import result_store
finally:
    sys.path.remove(_ROOT)


def build_definitions(**overrides: Any) -> dg.Definitions:
    """The project, with any of its resources replaced: ``build_definitions(radar_reader=SimulatedReader())``."""
    resources = {
        "store": result_store,
        "radar_reader": ReplayReader(),
        "serial_reader": SerialReader.configure_at_launch(),
        "autoencoder_model": AutoencoderModel(),
        "fusion_model": FusionModel(),
        "sidelink": Sidelink(),
        "inbox_rules": inbox.InboxRules(),
    }
    if unknown := overrides.keys() - resources.keys():
        raise TypeError(f"there is no resource {min(unknown)!r}; choose from {', '.join(resources)}")
    return dg.Definitions(
        assets=dg.load_assets_from_modules(
            [autoencoder, evaluation, capture, fusion, answers, studies, joint, reproduction]
        ),
        jobs=jobs.JOBS,
        schedules=[jobs.nightly_reproduction],
        sensors=[inbox.capture_inbox],
        resources=resources | overrides,
        executor=_executor(),
    )


def _executor() -> dg.ExecutorDefinition:
    """Celery workers where a broker is configured. Otherwise one process a run, which imports its libraries once."""
    if not os.environ.get(BROKER):
        return dg.in_process_executor
    from jcas_pipelines.deployment.scale_out import celery_executor

    return celery_executor


defs = build_definitions()
