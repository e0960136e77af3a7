"""What reached each radar's file: its rate, its outages, and what was lost to damage. None of these stops a run."""

import numpy as np
import pandas as pd

from jcas_pipelines.fusion.checks.findings import Finding, Level
from jcas_pipelines.fusion.checks.view import View
from jcas_pipelines.fusion.checks.walkers import walked_s

SLOWEST_HZ = 2  # in its busiest second, since many logs leave out frames without points
FEW = 10
OUTAGE_S = 2.0
OUTAGE_FRAMES = 10
MISSED_WALK_S = 10.0  # likewise, a gap matters only if someone was there
MUCH_DAMAGE = 0.05


def check_delivery(view: View, others: list[View], seconds: pd.DataFrame, span: tuple[float, float]) -> list[Finding]:
    """``seconds`` are this radar's rows of ``Sample.seconds``, and ``span`` is the whole capture's."""
    name = view.radar.name
    if not len(seconds):
        return [Finding(name, "rate", Level.WARNING, "It has no frames. Check its file, or its cable and profile.")]
    ends, starts = np.append(span[0], seconds["last"]), np.append(seconds["first"], span[1])
    frames, gaps = seconds["frames"].sum(), starts - ends
    silent = gaps > max(OUTAGE_S, OUTAGE_FRAMES * np.median(gaps))
    silent[[0, -1]] |= gaps[[0, -1]] > OUTAGE_S
    rate = frames / max(span[1] - span[0] - gaps[silent].sum(), 0.1)
    message = f"It gives {rate:.1f} frames a second, with {seconds['points'].sum() / frames:.0f} points in each."
    is_slow = bool(seconds["frames"].max() <= SLOWEST_HZ and frames > FEW)
    slow = " That is too few to follow a walker. Use a profile with 10 frames a second." * is_slow
    findings = [Finding(name, "rate", Level.WARNING if slow else Level.OK, message + slow)]
    for stretch in view.radar.left_out_s:
        silent &= (starts < min(stretch)) | (ends > max(stretch))
    if not silent.any():
        return [*findings, Finding(name, "outages", Level.OK, "It has no outage.")]

    missed = 0.0
    for other in others:
        unseen = np.concatenate([other.during(*gap).walkers for gap in np.column_stack([ends, starts])[silent]])
        missed = max(missed, walked_s(unseen[view.sees(unseen["place"])]))
    longest = int((gaps * silent).argmax())
    message = (
        f"It has no frames for {gaps[silent].sum():.0f} s in all, of which {gaps[longest]:.0f} s "
        f"from {ends[longest] - span[0]:.0f} s into the capture."
    )
    if missed < MISSED_WALK_S:
        return [*findings, Finding(name, "outages", Level.NOTE, message)]
    message += " People walked in its view meanwhile, and are tracked by the other radars alone."
    return [*findings, Finding(name, "outages", Level.WARNING, message)]


def check_damage(statistics: pd.DataFrame) -> list[Finding]:
    """From a capture's ``statistics()``."""
    findings = []
    for row in statistics.itertuples():
        losses = (row.points_dropped, row.points), (row.frames_dropped, row.frames)
        share = max(lost / max(lost + read, 1) for lost, read in losses)
        message = f"{row.points_dropped:,} points and {row.frames_dropped:,} frames were damaged or impossible"
        if share > MUCH_DAMAGE and row.points_dropped + row.frames_dropped > FEW:
            level, message = Level.WARNING, f"{message}: {share:.0%}. Check the file, or the cable and baud rate."
        else:
            level, message = (Level.NOTE, f"{message}.") if share else (Level.OK, "Nothing was damaged.")
        findings.append(Finding(row.radar, "damage", level, message))
    return findings
