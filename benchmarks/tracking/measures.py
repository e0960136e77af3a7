"""What is measured of a run, beside GOSPA."""

import numpy as np
from scipy.stats import chi2

from jcas_pipelines.fusion.scoring import score

ELLIPSE = chi2.ppf(0.95, 2)


def one_track(positions, case):
    """The share of the stretch's updates that have exactly one track, and the number of ids in it."""
    first, last = np.ceil(case.stretch[0] / case.period), np.floor(case.stretch[1] / case.period)
    updates = (positions["time"] / case.period).round()
    inside = updates.between(first, last)
    return (updates[inside].value_counts() == 1).sum() / (last - first + 1), positions["track"][inside].nunique()


def standardised(positions, result, period):
    """Each matched position's squared error in units of its sigmas, and their product."""
    keyed = (table.assign(update=(table["time"] / period).round()) for table in (result.matches, positions))
    both = next(keyed).merge(next(keyed)[["update", "track", "sigma_x", "sigma_y"]], on=["update", "track"])
    squared = sum(((both[axis] - both[f"true_{axis}"]) / both[f"sigma_{axis}"]) ** 2 for axis in "xy")
    return squared.to_numpy(), (both["sigma_x"] * both["sigma_y"]).to_numpy()


def against_truth(positions, case):
    """The score, the share of the time with the right head count, and that with the truth in the 95% ellipse."""
    result = score(positions, case.truth, case.period)
    counted = (result.per_time["missed"] == result.per_time["false"]).mean()
    return result, counted, (standardised(positions, result, case.period)[0] < ELLIPSE).mean()


def disagreement(case, parameters=None):
    """The same for the difference between two radars' own tracks of one person, in their joint sigmas."""
    one, other = (case.alone(index).run(parameters) for index in range(2))
    both = one[one["time"].between(*case.stretch)].merge(other, on="time", suffixes=("", "_other"))
    sigmas = {axis: np.hypot(both[f"sigma_{axis}"], both[f"sigma_{axis}_other"]) for axis in "xy"}
    squared = sum(((both[axis] - both[f"{axis}_other"]) / sigmas[axis]) ** 2 for axis in "xy")
    return squared.to_numpy(), (sigmas["x"] * sigmas["y"]).to_numpy()
