"""How far another node's clock is from ours, from the status messages that pass through the broker.

Each node also reads its own status, which gives its round trip to the broker, and states that in the next one.
A message from A to B takes about half of A's round trip plus half of B's; the rest of its apparent delay is offset.
"""

from collections import deque

SAMPLES = 12  # queueing only ever adds delay, so the least of the last few is the best
MARGIN_S = 0.01  # in which a person walks a centimetre


class Delays:
    """Apparent delays, arrival less sending, of one node's latest status messages."""

    def __init__(self) -> None:
        self._samples: deque[float] = deque(maxlen=SAMPLES)

    def add(self, sent: float, arrived: float) -> None:
        """Take in one message, stamped by its sender's clock and by ours."""
        self._samples.append(arrived - sent)

    @property
    def least(self) -> float | None:
        """For our own messages, this is the round trip."""
        return min(self._samples.copy(), default=None)


def clock_offset(delay: float, own_round_trip: float, other_round_trip: float) -> float:
    """What to add to the other node's times. It is 0 unless lopsided paths cannot explain it."""
    path = (own_round_trip + other_round_trip) / 2
    return delay - path if abs(delay - path) > path + MARGIN_S else 0.0
