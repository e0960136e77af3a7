"""Record emulated boards in real time, and compare the frames in the capture with those that were sent.

python benchmarks/recording.py CAPTURE [--seconds 60] [--unplug RADAR]
"""

import argparse
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from jcas_pipelines.radar.capture import open_capture
from jcas_pipelines.radar.link.reader import SerialReader
from jcas_pipelines.radar.link.record import recording

AWAY_S = 5.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("capture", type=Path)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--unplug", metavar="RADAR", help=f"pull this radar's cable for {AWAY_S:g} s")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder) / "ports.yaml"
        line = [sys.executable, "-m", "jcas_pipelines", "emulate", options.capture, "--site-out", site]
        with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as emulator:
            try:
                while not site.exists() and emulator.poll() is None:
                    time.sleep(0.1)
                cpu = time.process_time()
                with recording(SerialReader(site), Path(folder) / "inbox") as (recorded, _):
                    before = options.seconds / 3
                    for order, seconds in (("", before), ("unplug", AWAY_S), ("plug", 2 * before - AWAY_S)):
                        if order and options.unplug:
                            print(order, options.unplug, file=emulator.stdin)
                        time.sleep(seconds)
                cpu = time.process_time() - cpu
            finally:
                emulator.terminate()
            sent = dict(re.findall(r"^(.*): ([\d,]+) frames sent", emulator.communicate()[0], re.MULTILINE))
        capture = open_capture(recorded.folder)
        for _ in capture.tables():
            pass
        for radar, kept in zip(recorded.radars, capture.statistics()["frames"], strict=True):
            gaps = [f"{gap.end - gap.start:.2f} s" for gap in radar.gaps]
            print(f"{radar.radar}: {sent[radar.radar]} sent, {kept:,} in the capture, gaps: {gaps or 'none'}")
        print(f"{recorded.seconds:.1f} s recorded with {cpu / recorded.seconds:.1%} of one core")


if __name__ == "__main__":
    main()
