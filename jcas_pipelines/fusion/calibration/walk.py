"""Opening the capture of a walk, whose site need not say what calibration is about to find."""

from pathlib import Path
from typing import Any, cast

import numpy as np

from jcas_pipelines.fusion.checks import check_capture
from jcas_pipelines.progress import Progress, silent
from jcas_pipelines.radar.capture import BODY_HEIGHT_M, Capture, open_capture
from jcas_pipelines.radar.contents import find_site_file, site_at
from jcas_pipelines.settings import read_yaml


def open_walk(path: Path, progress: Progress = silent) -> tuple[Capture, list[str]]:
    """The capture with its units and axes checked, and sentences about what was mended or assumed.

    A radar may lack ``position``, or have ``[null, null, HEIGHT]``. A missing height is taken from the walker's.
    """
    site_file = find_site_file(path)
    written = read_yaml(site_file) if site_file else None
    radars = written.get("radars") if isinstance(written, dict) else None
    unplaced = [index for index, radar in enumerate(radars) if _unplaced(radar)] if isinstance(radars, list) else []
    site, heightless = None, []
    if radars and unplaced:
        for index in unplaced:
            x, y, z = radars[index].get("position") or (None, None, None)
            radars[index]["position"] = x or 0, y or 0, z or 0
            heightless += [index] * (z is None)
        site = site_at(path, written)
    checked = check_capture(open_capture(path, progress, site), progress, poses=False)
    capture, notes = cast(Capture, checked.trusted()), [str(finding) for finding in checked.concerns]
    placed = list(capture.site.radars)
    for index in heightless:
        if len(heights := checked.examination.views[index].walkers["height"]):
            radar, height = placed[index], round(BODY_HEIGHT_M - float(np.median(heights)), 1)
            placed[index] = radar.model_copy(update={"position": (*radar.position[:2], height)})
            notes.append(f"Radar {radar.name!r} has no height, and by the walker's it is {height:g} m.")
    capture.site = capture.site.model_copy(update={"radars": tuple(placed)})
    return capture, notes


def _unplaced(radar: Any) -> bool:
    position = radar.get("position") if isinstance(radar, dict) else ()
    return position is None or (isinstance(position, list) and len(position) == 3 and None in position)
