"""What the scorer is told. No input depends on a radar's units, on where the room lies, or on the frame rate."""

from typing import NamedTuple


class FrameInputs(NamedTuple):
    """One component in one frame. A rival's share is its strength over the sum of both: ghosts are the weaker."""

    points: float  # ln of their number
    relative_points: float  # ln of that over a walker's at this range
    behind_person: float  # the largest share of a person who is no farther from the radar: a ghost's path is longer
    behind_other: float  # the same among the other components
    shadow: float  # of anything in front on the same bearing
    limb: float  # of anything within an arm's reach
    sidelobe: float  # of anything at the same range and Doppler
    mirror: float  # of a person whose image in a wall between the two would have this Doppler
    same_doppler: float  # of a nearer person with this Doppler
    level: float  # its SNR, in standard deviations from people's
    height: float  # metres between its height and people's
    height_spread: float  # over people's
    range_spread: float  # likewise
    doppler_spread: float  # m/s
    doppler: float  # its size, m/s
    doppler_surprise: float  # m/s from its track's rate of range: a fan's Doppler is fast and leads nowhere
    position_surprise: float  # distance from its track, in body radii
    moving: float  # the share of its points with Doppler
    furniture: float  # the share that the static map explains
    recurring: float  # the share that the map of moving clutter explains
    wall: float  # 1 at a wall of the room, and 0 away from it or without a room
    edge: float  # likewise for the field of view


class TrackInputs(NamedTuple):
    """The track that seeded it; all but the last are 0 for a newcomer."""

    age: float  # from 0 to 1
    travel: float  # metres, up to 2
    speed: float  # m/s
    hits: float  # the share of this radar's frames that have a point on it
    seen_by_others: float  # the same, for the best of the other radars: each radar has ghosts of its own
    missed_by_others: float  # the share of the frames of another radar that should have had one
    no_doppler: float  # 1 if the component has none


FRAME_INPUTS = len(FrameInputs._fields)
INPUT_NAMES = (*FrameInputs._fields, *(f"mean_{name}" for name in FrameInputs._fields), *TrackInputs._fields)
"""In order: the frame's, their running means along the track, and the track's."""
INPUTS = len(INPUT_NAMES)
