"""Claims over the nights: each one's verdict, its change, and its history as a table for the report."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from markupsafe import Markup

from jcas_pipelines.claims import Claim
from jcas_pipelines.report.page import Section
from jcas_pipelines.report.text import cell

REPRODUCED, NOT_REPRODUCED, REGRESSED = VERDICTS = ("reproduced", "not reproduced", "regressed")
NIGHTS_SHOWN = 30


def judge(claims: Sequence[Claim], earlier: pd.DataFrame) -> pd.DataFrame:
    """The rows of the ``claims`` table. ``earlier`` holds the nights before, oldest first."""
    rows = pd.DataFrame(claims, columns=list(Claim.__annotations__)).astype({"published": float, "ours": float})
    rows["verdict"] = np.select(
        [rows["holds"].astype(bool), rows["guarded"].astype(bool)], [REPRODUCED, REGRESSED], NOT_REPRODUCED
    )
    rows["change"] = rows["ours"] - rows["claim"].map(earlier.groupby("claim")["ours"].last()).astype(float)
    return rows.drop(columns="guarded")


def claim_sections(night: str, claims: pd.DataFrame, earlier: pd.DataFrame) -> list[Section]:
    """One section for each source of claims."""
    history = pd.concat([earlier, claims.assign(night=night)]).groupby("claim")
    sections = []
    for source, rows in claims.groupby("source", sort=False):
        table = pd.DataFrame(
            {
                "claim": (rows["statement"] + ". " + rows["cause"].fillna("")).str.strip(),
                "verdict": pd.Series(map(_badge, rows["verdict"]), rows.index, object),
                "published": rows["published"],
                "ours": rows["ours"],
                "95% interval": [_interval(low, high) for low, high in zip(rows["low"], rows["high"], strict=True)],
                "change": rows["change"],
                "history": pd.Series(
                    [_sparkline(history.get_group(name)) for name in rows["claim"]], rows.index, object
                ),
            }
        )
        held = f"{rows['holds'].sum()} of {len(rows)} hold on the night of {night}."
        sections.append(Section(f"Claims of {source}", f"{held} Each mark of the history is one night.", [table]))
    return sections


def _interval(low: float, high: float) -> str:
    return f"{cell(low)}\N{NO-BREAK SPACE}to\N{NO-BREAK SPACE}{cell(high)}" if low < high else ""


def _badge(verdict: str) -> Markup:
    return Markup('<span class="verdict {}">{}</span>').format(verdict.replace(" ", "-"), verdict)


def _sparkline(nights: pd.DataFrame) -> Markup:
    nights = nights[np.isfinite(nights["ours"].astype(float))].tail(NIGHTS_SHOWN)
    span = nights["ours"].max() - nights["ours"].min()
    colours = {REPRODUCED: "#26a269", NOT_REPRODUCED: "#77818f", REGRESSED: "#c01c28"}
    dot = Markup('<circle cx="{}" cy="{:.1f}" r="2" fill="{}"><title>{}: {}</title></circle>')
    dots = []
    for index, row in enumerate(nights.itertuples()):
        height = (row.ours - nights["ours"].min()) / span if span else 0.5
        dots.append(dot.format(3 + 4 * index, 17 - 14 * height, colours[row.verdict], row.night, cell(row.ours)))
    return Markup('<svg width="{}" height="20">{}</svg>').format(4 * NIGHTS_SHOWN + 2, Markup().join(dots))
