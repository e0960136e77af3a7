"""A published claim, or a target of ours, beside the figure that we measure."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Claim:
    """One row of the reproduction."""

    claim: str  # a stable name, such as "paper-bmi"
    source: str  # "Muth and Schmalen", "Savazzi et al." or "this project"
    statement: str  # what is claimed, with the unit and the rule that decides whether it holds
    published: float | None  # None where the claim is only an ordering
    ours: float
    low: float  # the 95% interval of ours
    high: float
    holds: bool
    guarded: bool  # we are known to reproduce it, so a night on which it does not hold fails
    cause: str = ""  # why it does not hold, where that is known
