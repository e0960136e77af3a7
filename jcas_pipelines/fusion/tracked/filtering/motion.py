"""One track's Kalman filter: position, velocity and an acceleration that fades (Singer's model), on two axes."""

import math

from jcas_pipelines.fusion.tracked.compiled import clip, helper, length
from jcas_pipelines.fusion.tracked.state import AX, AY, VX, VY, Record, X, Y


@helper
def speed(track: Record) -> float:
    """On the floor, in m/s."""
    return length(track.mean[VX], track.mean[VY])


@helper
def gait(p: Record, track: Record) -> float:
    """0 for a person who stands, rising to 1 for one who walks."""
    return clip(1.1 * speed(track) / p.walking_speed - 0.1, 0.0, 1.0)


@helper
def jerk(p: Record, track: Record) -> float:
    """q = 2 σ² / τ, the density of the white jerk: less at a standstill, more after a surprise."""
    share = p.standing_jerk + (1.0 - p.standing_jerk) * gait(p, track)
    return 2.0 * p.manoeuvre**2 / p.acceleration_time * track.agility * share


@helper
def reset(p: Record, track: Record, x: float, y: float, error: float, speed_error: float) -> None:
    """Put a track at rest at a place, with these standard deviations of its position and its velocity."""
    for i in range(6):
        track.mean[i] = 0.0
        for j in range(6):
            track.covariance[i, j] = 0.0
        track.covariance[i, i] = (error if i < VX else speed_error if i < AX else p.manoeuvre) ** 2
    track.mean[X], track.mean[Y], track.lag[X], track.lag[Y], track.agility = x, y, 0.0, 0.0, 1.0


@helper
def adapt(p: Record, track: Record, surprise: float) -> None:
    """Raise the process noise for a while after squared innovations that are larger than chance gives."""
    if surprise > p.surprise:
        track.agility = min(track.agility * (1.0 + p.surprise_gain * (surprise - p.surprise)), p.max_agility)


@helper
def note_lag(p: Record, track: Record, dx: float, dy: float, frames: float) -> None:
    """Loosen the position when the components keep lying to one side of it, as they do after a wrong Doppler."""
    track.lag[X] += p.lag_rate * frames * (dx - track.lag[X])
    track.lag[Y] += p.lag_rate * frames * (dy - track.lag[Y])
    excess = max(length(track.lag[X], track.lag[Y]) - p.usual_lag, 0.0)
    track.covariance[X, X] += frames * excess * excess
    track.covariance[Y, Y] += frames * excess * excess


@helper
def predict(p: Record, track: Record, dt: float) -> None:
    """Advance by ``dt``: m ← F m and P ← F P Fᵀ + Q, where on each axis

    F = [[1, dt, τ (dt − g)], [0, 1, g], [0, 0, e]], with e = exp(−dt / τ) and g = τ (1 − e), and
    Q = q ∫ G Gᵀ dt, with G = (t² / 2, t, 1).
    """
    m, c, q, tau = track.mean, track.covariance, jerk(p, track), p.acceleration_time
    fade = math.exp(-dt / tau)
    to_speed = tau * (1.0 - fade)
    to_place = tau * (dt - to_speed)
    gains = (0.5 * dt * dt, dt, 1.0)
    for x in range(2):
        v, a = x + VX, x + AX
        m[x] += dt * m[v] + to_place * m[a]
        m[v] += to_speed * m[a]
        m[a] *= fade
        for i in range(6):
            c[x, i] += dt * c[v, i] + to_place * c[a, i]
            c[v, i] += to_speed * c[a, i]
            c[a, i] *= fade
        for i in range(6):
            c[i, x] += dt * c[i, v] + to_place * c[i, a]
            c[i, v] += to_speed * c[i, a]
            c[i, a] *= fade
        for i in range(3):
            for j in range(3):
                c[x + 2 * i, x + 2 * j] += q * gains[i] * gains[j] * dt / (5 - i - j)
    track.agility = 1.0 + (track.agility - 1.0) * math.exp(-dt / p.agility_time)


Row = tuple[float, float, float, float, float, float]
"""A row h of the measurement matrix H."""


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
def update(p: Record, track: Record, h: Row, value: float, noise: float) -> float:
    """Take in one measurement of h m, and return its squared innovation in units of its variance.

    Beyond a few standard deviations its pull grows no further (Huber), so one wild centroid does little harm.
    """
    mean, variance = project(track, h)
    surprise = (value - mean) ** 2 / (variance + noise)
    total = (variance + noise) * max(1.0, math.sqrt(surprise) / p.huber)
    correct(track, h, (value - mean) / total, 1.0 / total)
    return surprise


@helper
def place(track: Record, ahead: float) -> tuple[float, float]:
    """x and y, ``ahead`` seconds after the state's time."""
    m = track.mean
    return m[X] + ahead * (m[VX] + 0.5 * ahead * m[AX]), m[Y] + ahead * (m[VY] + 0.5 * ahead * m[AY])
