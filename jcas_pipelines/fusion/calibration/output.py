"""Writing a calibration as a site file that works where it lies."""

import filecmp
import shutil
import textwrap
import zlib
from pathlib import Path

from jcas_pipelines.files import atomic
from jcas_pipelines.fusion.calibration.survey import Calibration
from jcas_pipelines.output_guard import check_output, site_known_by
from jcas_pipelines.radar.capture import Capture
from jcas_pipelines.radar.site import write_site

LEGEND = """Calibrated from one person walking; the first radar is the reference.
residual_m: root mean square distance to where the other radars saw the walker, over shared_s seconds.
sigma_*: standard errors."""


def write_calibration(calibration: Calibration, capture: Capture, out: Path) -> None:
    """Write the site, with the residuals as comments. Its file names stay as they are, so it can replace the capture's.

    The radars' profiles are copied beside it, for recording. As ``site.yaml`` of a new or empty folder it gets the
    recordings too, which makes that folder a capture.
    """
    folder = out.parent

    def is_earlier_output(path: Path) -> bool:
        """Not once the user has edited it, say to add zones, nor where it is the site of other recordings."""
        head, _, rest = path.read_text("utf-8", errors="replace").partition("\n")
        unedited = head in (_seal(rest), f"# {LEGEND.splitlines()[0]}")  # release 0.1 wrote no seal
        there = [(folder / source.relative_to(capture.folder), source) for source in capture.files[1:]]
        return unedited and all(filecmp.cmp(copy, source) for copy, source in there if copy.exists())

    check_output(out, site_known_by(is_earlier_output), capture.files)
    is_new_capture = out.name == "site.yaml" and not (folder.is_dir() and any(folder.iterdir()))
    profiles = [capture.folder / radar.cfg for radar in calibration.site.radars if radar.cfg]
    recordings = [file for file in capture.files if file != capture.site_file]
    for source in recordings if is_new_capture else profiles:
        copy = folder / source.relative_to(capture.folder)
        if not copy.exists():
            with atomic(copy) as temporary:
                shutil.copyfile(source, temporary)
    comment = textwrap.indent(f"{LEGEND}\n{calibration.report()}\n", "# ")
    with atomic(out) as temporary:
        write_site(calibration.site, temporary)
        text = comment + temporary.read_text("utf-8")
        temporary.write_text(f"{_seal(text)}\n{text}", "utf-8")


def _seal(text: str) -> str:
    return f"# jcas calibrate replaces this file only until you edit it ({zlib.crc32(text.encode()):08x})."
