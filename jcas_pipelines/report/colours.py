"""The colours of every figure. They are for a white ground: a dark page inverts the whole picture."""

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8c6d31", "#7570b3")
"""Okabe and Ito's colours, which colour-blind readers can tell apart, with brown and violet for yellow and black."""
INK = "#1c2430"  # our own method, drawn over the others
MUTED = "#6b7684"  # bounds, truth and notes
GRID = "#e3e7ec"


def colour(index: int) -> str:
    """The colour of the n-th radar, track or experiment."""
    return COLOURS[index % len(COLOURS)]
