"""Each stated limit, passed on purpose: the command must refuse quickly, with status 2, under a 1.5 GB memory cap.

Usage: python benchmarks/limits.py   (POSIX only, because of the cap)
"""

import gzip
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CAP_BYTES = 1_500_000_000
HEADER = "frame,time,x,y,z\n"
RADAR = "{name: r%s, file: %s, position: [0, 0, 1]%s}"


def capture(
    name: str, points: str | bytes = HEADER + "0,0,1,1,1\n1,0.1,1,1,1\n", radars: int = 1, more: str = ""
) -> str:
    """Write a capture, and return the command that fuses it."""
    Path(name).mkdir()
    file = "radar.csv" if isinstance(points, str) else "radar.csv.gz"
    Path(name, file).write_bytes(points.encode() if isinstance(points, str) else points)
    entries = ", ".join(RADAR % (index, file, more) for index in range(radars))
    Path(name, "site.yaml").write_text(f"radars: [{entries}]\n")
    return f"fuse {name}"


def cases() -> dict[str, str]:
    aliases = "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
    Path("aliases.yaml").write_text(f"a0: &a0 [1]\n{aliases}")
    Path("sweep.yaml").write_text(f"setting: radar_snr_db\nvalues: [1, 2]\nseeds: {list(range(600))}\n")
    frames = "".join(f"{n},{n / 10},1,1,1\n" for n in range(50))
    bomb = gzip.compress(HEADER.encode()) + gzip.compress(b"0,0,1,1,1\n" * 1_000_000) * 1000
    return {
        "A site file of 10 MB": capture("large", more=" " * 10_000_000),
        "65 radars": capture("many", radars=65),
        "A frame period of 1 µs": capture("fast", more=", frame_period_s: 0.000001"),
        "A frame of 1,000,000 points": capture("full", HEADER + "0,0,1,1,1\n" * 1_000_000 + "1,0.1,1,1,1\n"),
        "Gzip that expands to 10 GB": capture("bomb", bomb),
        "Times that span 30 years": capture("long", f"{HEADER}{frames}50,1e9,1,1,1\n51,1000000000.1,1,1,1\n"),
        "YAML aliases that expand to 10¹⁰ values": "train aliases.yaml",
        "10,000 antennas": "train quick --set antennas=10000",
        "A batch of 10⁶ scenes of 256 snapshots": (
            "train quick --set training.batch_size=1000000 --set training.snapshots=[256]"
        ),
        "A sweep of 1,200 experiments": "sweep sweep.yaml",
        "A simulation of 30 years": "simulate --seconds 1e9",
        "A budget of 10⁹ symbols": "joint simulated-demo --model none --set symbols=1000000000",
    }


def main() -> None:
    print("| Input | Status | Seconds | Message |\n|---|---|---|---|")
    for name, line in cases().items():
        began = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-m", "jcas_pipelines", *line.split()],
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP_BYTES, CAP_BYTES)),
        )
        said = done.stderr.strip().rpartition("\n")[2].replace(str(Path.cwd()), ".")
        print(f"| {name} | {done.returncode} | {time.perf_counter() - began:.1f} | {said} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["JCAS_HOME"] = str(Path(folder, "home"))
        main()
