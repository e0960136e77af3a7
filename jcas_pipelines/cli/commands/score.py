"""``jcas score``: any tracker's output against the truth."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from jcas_pipelines.errors import InputError

MEANINGS = {
    "gospa_m": ("GOSPA", "metres, lower is better; the sum of the next three"),
    "localisation_m": ("  localisation", "from the distances between people and their tracks"),
    "missed_m": ("  missed", "from people without a track"),
    "false_m": ("  false", "from tracks without a person"),
    "hota": ("HOTA", "0 to 1, higher is better; it balances the next two"),
    "det_a": ("  DetA", "how well people are found"),
    "ass_a": ("  AssA", "how well their identities are kept"),
    "idf1": ("IDF1", "0 to 1, higher is better; positions under the right identity"),
    "mota": ("MOTA", "at most 1, higher is better; less the misses, false tracks and switches"),
    "switches": ("Switches", "times that a person's track changes"),
    "head_count_right": ("Head count right", "share of the time"),
}


def score(
    tracks: Annotated[Path, typer.Argument(metavar="TRACKS.csv", help="Columns time, track, x and y.")],
    truth: Annotated[Path, typer.Argument(metavar="TRUTH.csv", help="Columns time, target, x and y.")],
    cutoff: Annotated[float, typer.Option(help="A track this many metres from a person is not theirs.")] = 0.5,
    skip: Annotated[float, typer.Option(help="Seconds at the start that are not scored.")] = 0.5,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score any tracker's output against the truth: GOSPA, HOTA, IDF1, MOTA and switches."""
    from jcas_pipelines.fusion.scoring.files import score_files

    if not (0 < cutoff < math.inf and 0 <= skip < math.inf):
        raise InputError("--cutoff must be a distance above 0, and --skip a time of 0 or more.")
    scores = score_files(tracks, truth, cutoff, skip)
    if as_json:
        typer.echo(json.dumps({name: None if math.isnan(value) else value for name, value in scores.items()}))
        return
    typer.echo(f"With a cut-off of {cutoff:g} m, and without the first {skip:g} s:")
    for name, (label, meaning) in MEANINGS.items():
        value = "none" if math.isnan(scores[name]) else format(scores[name], "d" if name == "switches" else ".4f")
        typer.echo(f"{label:<17}{value:>8}  {meaning}")
