"""The report's section on a capture that was fused over a learned link."""

import pandas as pd

from jcas_pipelines.report.images import Picture
from jcas_pipelines.report.page import Number, Section
from jcas_pipelines.report.text import duration


def link_section(capture: str, sweep: pd.DataFrame) -> Section:
    """The trade-off between talking and sensing on one capture, from one or several models' ``joint_sweep``."""
    from jcas_pipelines.joint.results import describe_best
    from jcas_pipelines.report.joint_figures import joint_figure

    text = (
        f"The radars' messages were sent over the trained model's simulated link, in place of a perfect sidelink, "
        f"for {duration(sweep['seconds'].max())} from the capture's start."
    )
    figures: dict[str, Picture] = {
        f"Each mode against the link's SNR and budget. {describe_best(sweep)}": joint_figure(sweep)
    }
    return Section(f"JCAS sidelink on {capture}", text, figures=figures, numbers=_link_numbers(sweep))


def _link_numbers(sweep: pd.DataFrame) -> list[Number]:
    """Each mode on the strongest link of the usual budget."""
    usual = sweep.groupby("symbols")["comm_snr_db"].nunique().idxmax()
    plain = sweep[(sweep["symbols"] == usual) & ~sweep["bearings"] & (sweep["w_r"] == sweep["w_r"].max())]
    numbers = []
    for mode, rows in plain.sort_values("comm_snr_db").groupby("mode"):
        row = rows.iloc[-1]
        at = f"{mode} mode at {row['comm_snr_db']:g} dB"
        if pd.isna(row["gospa"]):
            numbers.append(Number(f"Messages delivered, {at}", f"{row['delivered']:.0%}", "Higher", "All is 100%."))
        else:
            ideal = f"A perfect sidelink gives {row['ideal_gospa']:.3f} m over the same {duration(row['seconds'])}."
            numbers.append(Number(f"Scene error (GOSPA), {at}", f"{row['gospa']:.3f} m", "Lower", ideal))
    return numbers[::-1]
