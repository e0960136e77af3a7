"""One track's Kalman filter: position, velocity and an acceleration that fades (Singer's model), on two axes."""

import math

from jcas_pipelines.fusion.tracked.compiled import clip, helper, length
from jcas_pipelines.fusion.tracked.state import AX, AY, VX, VY, Record, X, Y

FADING_S = 0.5  # τ: how long an acceleration lasts
CALMING_S = 1.0  # how long a surprise does
USUAL_LAG = 0.1  # m
MAX_AGILITY = 5.0
WALKING_SPEED = 0.45  # m/s: from here on a person reflects like a walker


@helper
def gait(track: Record) -> float:
    """0 for a person who stands, rising to 1 for one who walks."""
    return clip((length(track.mean[VX], track.mean[VY]) - 0.05) / WALKING_SPEED, 0.0, 1.0)


@helper
def jerk(track: Record, scene: Record) -> float:
    """q = 2 σ² / τ, the density of the white jerk: less at a standstill, more after a surprise."""
    return 2.0 * scene.manoeuvre**2 / FADING_S * track.agility * (0.15 + 0.85 * gait(track))


@helper
def startle(track: Record, surprise: float) -> None:
    """Raise the process noise for a while after squared innovations that are larger than chance gives."""
    if surprise > 3.5:
        track.agility = min(track.agility * (1.0 + 0.7 * (surprise - 3.5)), MAX_AGILITY)


@helper
def note_lag(track: Record, dx: float, dy: float, frames: float) -> None:
    """Loosen the position when the components keep lying to one side of it, as they do after a wrong Doppler."""
    track.lag[X] += 0.15 * frames * (dx - track.lag[X])
    track.lag[Y] += 0.15 * frames * (dy - track.lag[Y])
    excess = max(length(track.lag[X], track.lag[Y]) - USUAL_LAG, 0.0)
    track.covariance[X, X] += frames * excess * excess
    track.covariance[Y, Y] += frames * excess * excess


@helper
def predict(track: Record, dt: float, scene: Record) -> None:
    """Advance by ``dt``: m ← F m and P ← F P Fᵀ + Q."""
    m, p, q = track.mean, track.covariance, jerk(track, scene)
    fade = math.exp(-dt / FADING_S)
    to_speed = FADING_S * (1.0 - fade)
    to_place = FADING_S * (dt - to_speed)
    reach = (0.5 * dt * dt, dt, 1.0)  # Q = q ∫ g gᵀ dt, with g = (t²/2, t, 1)
    for x in range(2):
        v, a = x + VX, x + AX
        m[x] += dt * m[v] + to_place * m[a]
        m[v] += to_speed * m[a]
        m[a] *= fade
        for i in range(6):
            p[x, i] += dt * p[v, i] + to_place * p[a, i]
            p[v, i] += to_speed * p[a, i]
            p[a, i] *= fade
        for i in range(6):
            p[i, x] += dt * p[i, v] + to_place * p[i, a]
            p[i, v] += to_speed * p[i, a]
            p[i, a] *= fade
        for i in range(3):
            for j in range(3):
                p[x + 2 * i, x + 2 * j] += q * reach[i] * reach[j] * dt / (5 - i - j)
    track.agility = 1.0 + (track.agility - 1.0) * math.exp(-dt / CALMING_S)


Row = tuple[float, float, float, float, float, float]
"""A row h of a measurement matrix."""


@helper
def position_row(ux: float, uy: float, ahead: float) -> Row:
    """Picks the position along (ux, uy), ``ahead`` seconds after the state's time (before it, if negative)."""
    return ux, uy, ux * ahead, uy * ahead, 0.5 * ux * ahead * ahead, 0.5 * uy * ahead * ahead


@helper
def velocity_row(ux: float, uy: float, ahead: float) -> Row:
    """Picks the velocity along (ux, uy) in the same way."""
    return 0.0, 0.0, ux, uy, ux * ahead, uy * ahead


@helper
def project(track: Record, h: Row) -> tuple[float, float]:
    """The mean h m and the variance h P hᵀ."""
    mean = variance = 0.0
    for i in range(6):
        mean += h[i] * track.mean[i]
        for j in range(6):
            variance += h[i] * track.covariance[i, j] * h[j]
    return mean, variance


@helper
def _covariance_with(track: Record, h: Row, i: int) -> float:
    total = 0.0
    for j in range(6):
        total += track.covariance[i, j] * h[j]
    return total


@helper
def correct(track: Record, h: Row, pull: float, shrink: float) -> None:
    """m ← m + pull · P hᵀ and P ← P − shrink · P hᵀ h P.

    A Kalman update with innovation ν of variance S has pull = ν / S and shrink = 1 / S.
    """
    c = (
        _covariance_with(track, h, X),
        _covariance_with(track, h, Y),
        _covariance_with(track, h, VX),
        _covariance_with(track, h, VY),
        _covariance_with(track, h, AX),
        _covariance_with(track, h, AY),
    )
    for i in range(6):
        track.mean[i] += pull * c[i]
        for j in range(6):
            track.covariance[i, j] -= shrink * (c[i] * c[j])


@helper
def update(track: Record, h: Row, value: float, noise: float) -> float:
    """Take in one measurement of h m, and return its squared innovation in units of its variance.

    Beyond two standard deviations its pull grows no further (Huber), so one wild centroid does little harm.
    """
    mean, variance = project(track, h)
    surprise = (value - mean) ** 2 / (variance + noise)
    total = (variance + noise) * max(1.0, math.sqrt(surprise) / 2.0)
    correct(track, h, (value - mean) / total, 1.0 / total)
    return surprise


@helper
def place(track: Record, ahead: float) -> tuple[float, float]:
    """x and y, ``ahead`` seconds after the state's time."""
    m = track.mean
    return m[X] + ahead * (m[VX] + 0.5 * ahead * m[AX]), m[Y] + ahead * (m[VY] + 0.5 * ahead * m[AY])


@helper
def wrap(difference: float, span: float) -> float:
    """The alias of a difference in Doppler or angle that is nearest to zero."""
    return difference - span * math.floor(difference / span + 0.5)
