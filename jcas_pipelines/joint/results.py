"""The table that a sweep gives, and its best row. Importing this module does not import torch."""

import pandas as pd

from jcas_pipelines.tables import TABLES

COLUMNS = tuple(TABLES["joint_sweep"].names)
TIE = 0.01  # settings whose GOSPA is within this share of the lowest are equally good


def best_setting(results: pd.DataFrame) -> pd.Series | None:
    """The row with the lowest GOSPA, of one sweep or of several models' sweeps together; ``None`` without truth.

    Of equally good rows it is the one that needs least: the lowest SNR, then the smallest budget, then no bearings.
    """
    good = results[results.gospa <= (1 + TIE) * results.gospa.min()]
    return good.sort_values(["comm_snr_db", "symbols", "bearings", "gospa"]).iloc[0] if len(good) else None


def describe_best(results: pd.DataFrame) -> str:
    """One sentence that names the best setting."""
    best = best_setting(results)
    if best is None:
        return "No setting can be named the best: there is no truth to score the positions against."
    return (
        f"Best setting: {best['mode']}{' with bearings' if best.bearings else ''} at {best.comm_snr_db:g} dB, "
        f"{best.symbols:,} symbols an update and w_r = {best.w_r:g}, with a GOSPA of {best.gospa:.3f} m "
        f"(simulated {best.simulated})."
    )
