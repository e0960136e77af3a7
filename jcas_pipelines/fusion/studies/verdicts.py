"""The paper's claims and our own targets, each beside our figure."""

import pandas as pd

from jcas_pipelines.claims import Claim
from jcas_pipelines.fusion.studies.experiments import BITS_PER_NUMBER, Experiments
from jcas_pipelines.fusion.studies.intervals import METRICS, interval, resample

PAPER, OURS = "Savazzi et al.", "this project"

UNGUARDED = frozenset({"federation-resolves-more-than-cooperation", "federation-unresolved", "tracked-switches"})
"""These do not hold, or hold too narrowly for a fresh seed to be sure (``benchmarks/fusion_studies.py``)."""

CAUSES = {
    "federation-resolves-more-than-cooperation": "Here cooperation starts EM from every radar's own clusters, so it "
    "probably keeps apart whom any one radar does, as federation does. The paper's recordings are not public.",
}


def fusion_claims(experiments: Experiments, robustness: pd.DataFrame) -> list[Claim]:
    """Claims from the tables of ``paper_experiments`` and ``robustness``.

    A bound holds when our estimate meets it. An ordering holds only when the whole 95% interval is on its side, so a
    tie does not confirm it.
    """
    sums = {variant: resample(table) for variant, table in experiments.per_time.groupby("variant")}
    gospa, mae, unresolved = ({variant: metric(sums[variant]) for variant in sums} for metric in METRICS.values())
    numbers = {
        variant: sums[variant]["numbers"] / sums[variant]["messages"] for variant in ("cooperation", "federation")
    }
    density = robustness[robustness["study"] == "density"].pivot(index="value", columns="mode")
    thin_to_dense = density["numbers_per_message", "federation"].sort_index()
    claims: list[Claim] = []

    def add(name: str, source: str, statement: str, published: float | None, values: pd.Series, **rule: float) -> None:
        ours, low, high = interval(values if len(values) > 1 else pd.concat([values, values]))
        holds = low > rule["above"] if "above" in rule else ours <= rule["at_most"]
        cause = "" if holds else CAUSES.get(name, "")
        claims.append(
            Claim(name, source, statement, published, ours, low, high, bool(holds), name not in UNGUARDED, cause)
        )

    for mode, error, share in (("cooperation", 0.09, 0.41), ("federation", 0.11, 0.20)):
        title = mode.capitalize()
        add(f"{mode}-mae", PAPER, f"{title}'s MAE is at most {error} m", error, mae[mode], at_most=error)
        statement = f"{title} leaves at most {share} of close pairs unresolved"
        add(f"{mode}-unresolved", PAPER, statement, share, unresolved[mode], at_most=share)
        statement = f"{title} leaves fewer close pairs unresolved than one radar (difference in share above 0)"
        gain = unresolved["local"] - unresolved[mode]
        add(f"{mode}-resolves-more-than-local", PAPER, statement, round(0.59 - share, 2), gain, above=0)
        statement = f"{title} has a lower MAE than one radar (difference in m above 0)"
        add(f"{mode}-more-accurate-than-local", PAPER, statement, None, mae["local"] - mae[mode], above=0)

    statement = "Cooperation has a lower MAE than federation (share saved above 0)"
    gain = 1 - mae["cooperation"] / mae["federation"]
    add("cooperation-more-accurate-than-federation", PAPER, statement, 0.2, gain, above=0)
    statement = "Federation leaves fewer close pairs unresolved than cooperation (difference in share above 0)"
    gain = unresolved["cooperation"] - unresolved["federation"]
    add("federation-resolves-more-than-cooperation", PAPER, statement, 0.21, gain, above=0)
    statement = "The federated posterior is nearer the global one than every local one (share of updates above 0.5)"
    add("federation-nearer-global", PAPER, statement, None, _nearest_share(experiments.divergence), above=0.5)
    statement = "Cooperation sends over 20 times as many numbers as federation"
    add("federation-saves-bandwidth", PAPER, statement, 20, numbers["cooperation"] / numbers["federation"], above=20)
    statement = "A federating radar sends about 281.6 kbit/s at 100 updates a second (at most a quarter more)"
    kbps = numbers["federation"] * BITS_PER_NUMBER * 100 / 1000
    add("federation-load", PAPER, statement, 281.6, kbps, at_most=1.25 * 281.6)
    growth = thin_to_dense.index[-1] / thin_to_dense.index[0]
    statement = f"Federation's load does not depend on the points: {growth:.0f} times as many at most double it"
    ratio = pd.Series([thin_to_dense.iloc[-1] / thin_to_dense.iloc[0]])
    add("federation-load-flat", PAPER, statement, 1, ratio, at_most=2)

    statement = "Federation through a server is as good as distributed (GOSPA at most 0.05 m higher)"
    add(
        "server-matches-distributed",
        OURS,
        statement,
        None,
        gospa["federation:server"] - gospa["federation"],
        at_most=0.05,
    )
    statement = "Tracked has at most half the GOSPA of the better of cooperation and federation (ratio)"
    ratio = gospa["tracked"] / gospa["cooperation"].clip(upper=gospa["federation"])
    add("tracked-gospa", OURS, statement, 0.5, ratio, at_most=0.5)
    statement = "Tracked leaves at most 0.02 of close pairs unresolved"
    add("tracked-unresolved", OURS, statement, 0.02, unresolved["tracked"], at_most=0.02)
    add("tracked-switches", OURS, "Tracked never switches identities", 0, sums["tracked"]["switches"], at_most=0)
    statement = "The largest tracked message for three people is at most 88 bytes"
    largest = pd.Series([density["largest_message_bytes", "tracked"].max()])
    add("tracked-message-bytes", OURS, statement, 88, largest, at_most=88)
    return claims


def _nearest_share(divergence: pd.DataFrame) -> pd.Series:
    """A radar without a posterior is infinitely far from the global one."""
    wide = divergence.pivot(index="time", columns="variant", values="divergence_nats").fillna(float("inf"))
    nearest = wide["federation"] < wide.filter(regex="^local").min(axis=1)
    sums = resample(nearest.astype(float).rename("nearest").reset_index())
    return sums["nearest"] / sums["rows"]
