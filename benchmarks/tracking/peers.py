"""The peers' settings and scores, each tuned for its scene. ``stone_soup.py`` runs the first of them."""

from typing import NamedTuple


class Tuned(NamedTuple):
    """The best of a small grid of settings, and the GOSPA and switches that they gave."""

    settings: tuple[float, float, int, float]  # period, eps, min_samples, coast_s
    gospa_m: float
    switches: int | None = None


STONE_SOUP = {
    "scenes/dense": Tuned((0.01, 0.07, 50, 0.3), 0.203, 0),
    "scenes/pair": Tuned((0.1, 0.12, 4, 1.0), 0.153, 4),
    "scenes/crossing": Tuned((0.1, 0.12, 3, 0.6), 0.138, 1),
    "scenes/crowd": Tuned((0.1, 0.1, 4, 0.6), 0.332, 15),
    "scenes/thin": Tuned((0.05, 0.25, 2, 0.6), 0.110, 1),
    "waves/walkers": Tuned((0.1, 0.2, 8, 0.6), 0.174),
    "waves/stock": Tuned((0.1, 0.3, 2, 1.2), 0.153),
    "waves/lone": Tuned((0.1, 0.3, 8, 0.6), 0.275),
    "waves/group": Tuned((0.1, 0.2, 8, 0.6), 0.533),
    "waves/office": Tuned((0.1, 0.2, 8, 1.2), 0.432),
}
REAL_SETTINGS = [(0.1, eps, least, coast) for eps, least in ((0.3, 2), (0.3, 5), (0.2, 8)) for coast in (1.2, 60)]
"""The grid from which Stone Soup gets its best for each real recording."""

GTRACK = {
    "waves/walkers": 0.316,
    "waves/stock": 0.304,
    "waves/lone": 0.335,
    "waves/group": 0.868,
    "waves/office": 0.298,
}
"""GOSPA of TI's GTRACK 0.112 (3-D) on the first radar, with ten settings tuned for each scene. It is not run here."""
