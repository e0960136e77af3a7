"""The classical receivers of OFDM radar, the fixed two-sector beam, and the Cramér-Rao bound."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from jcas_pipelines.autoencoder.channels.channel import Signal
from jcas_pipelines.autoencoder.channels.sets import MAX_VALUES, fixed_scenes
from jcas_pipelines.autoencoder.classical.baselines import exact_demapper
from jcas_pipelines.autoencoder.classical.modulation import psk, qam
from jcas_pipelines.autoencoder.evaluation import metrics
from jcas_pipelines.autoencoder.evaluation.trials import Bench
from jcas_pipelines.autoencoder.ofdm.arrays import Antennas, field_sines
from jcas_pipelines.autoencoder.ofdm.channel import Ofdm, OfdmScenes
from jcas_pipelines.autoencoder.ofdm.metrics import UNITS
from jcas_pipelines.autoencoder.ofdm.search import Found, Search, within
from jcas_pipelines.autoencoder.ofdm.settings import REACH_CELLS
from jcas_pipelines.autoencoder.ofdm.transmitter import FREE_MARGIN_CELLS, fixed_beam, sector_masks
from jcas_pipelines.autoencoder.ofdm.window import Echoes, Window
from jcas_pipelines.autoencoder.receivers.receiver import Sense, Sensed

# Points to a cell, by the number of axes. The first gives the 200 ranges of arXiv 2307.04111.
PURSUIT_GRIDS = {2: (32, 14.4), 3: (8, 8, 8)}
FFT_PADDING = (4, 4, 4)
CFAR_REFERENCE_SHARE = 0.25  # the ordered statistic: the lower quartile, since a line may cross several targets
CFAR_LEAST_CELLS = 8  # along an axis with fewer, a target would be its own reference


def rivals(channel: Ofdm) -> dict[str, Sense]:
    """Each method with each array; on an ideal array the three are one."""
    window, true, targets = channel.window, channel.arrays.receiving, channel.experiment.max_targets
    ideal = Antennas.ideal(len(true.positions))
    arrays = {"assumed": ideal, "calibrated": reflector_calibrated(true, window), "true": true}
    if all(map(torch.allclose, true, ideal)):
        arrays = {"true": true}
    on_grid = partial(pursuit, on_grid=PURSUIT_GRIDS[len(window.cell)])
    methods: dict[str, Callable[..., Sensed]] = {"fft_cfar": fft_cfar, "grid_pursuit": on_grid, "nomp": pursuit}
    return {
        f"{method}_{known}": partial(sense, window, array, targets)
        for method, sense in methods.items()
        for known, array in arrays.items()
    }


def reflector_calibrated(true: Antennas, window: Window) -> Antennas:
    """The usual calibration: each antenna's gain and phase, measured without noise on a reflector mid-sector."""
    ideal, middle = Antennas.ideal(len(true.positions)), (window.low[0] + window.high[0]) / 2
    return ideal._replace(gains=true.response(middle) / ideal.response(middle))


def pursuit(
    window: Window, array: Antennas, targets: int, echoes: Echoes, on_grid: tuple[float, ...] | None = None
) -> Sensed:
    """NOMP, or orthogonal matching pursuit ``on_grid``. The scores are the energies that further targets explain."""
    search, matched = Search(window, array, on_grid=on_grid), window.match(echoes)
    points = matched.values.shape[1] * int(np.prod([len(axis) for axis in search.grid]))
    found = [
        search(matched.rows(rows), targets) for rows in torch.arange(len(echoes.sent)).split(MAX_VALUES // points + 1)
    ]
    places, gains, _ = within(Found(*map(torch.cat, zip(*found, strict=True))), window)
    return Sensed(gains.float(), window.coordinates(places))


def fft_cfar(window: Window, array: Antennas, targets: int, echoes: Echoes) -> Sensed:
    """The peaks of the Hamming-windowed, zero-padded spectrum, over an ordered-statistic CFAR level.

    The level is the greatest of the known noise and of what lies along each axis through a cell, where sidelobes do.
    """
    across, along, over = (
        torch.hamming_window(length, False) if length > 2 else torch.ones(length)
        for length in echoes.received.shape[1:]
    )
    tapered = window.match(echoes._replace(sent=echoes.sent * (along[:, None] * over)))
    grid = window.grid(FFT_PADDING, REACH_CELLS)
    spectrum = window.spectrum(tapered, array._replace(gains=array.gains * across), grid)
    level = torch.full_like(spectrum, echoes.sent.shape[1])
    for axis, (places, padding) in enumerate(zip(grid, FFT_PADDING, strict=False), 1):
        if len(places) >= CFAR_LEAST_CELLS * padding:
            reference = spectrum.kthvalue(round(CFAR_REFERENCE_SHARE * len(places)), axis, keepdim=True).values
            level = level.maximum(reference / -np.log1p(-CFAR_REFERENCE_SHARE))
    pool = functional.max_pool2d if len(grid) == 2 else functional.max_pool3d
    places, (low, high) = torch.cartesian_prod(*grid), window.bounds(1 / FFT_PADDING[0])
    peaks = (spectrum == pool(spectrum, 3, 1, 1)).flatten(1) & ((low <= places) & (places <= high)).all(1)
    scores, cells = ((spectrum / level).flatten(1) * peaks).topk(targets)
    return Sensed(scores, window.coordinates(places[cells])[:, None].expand(-1, targets, -1, -1))


def references(
    channel: Ofdm, signal: Signal, bound_scenes: int, scenes: int | None
) -> Iterator[tuple[str, pd.DataFrame]]:
    """Systems without learning that are told both arrays and split their power as ``signal`` does; and the bound."""
    experiment, (receiving, sending) = channel.experiment, channel.arrays
    radiated = sector_masks(experiment, FREE_MARGIN_CELLS) @ channel.gain(
        signal.beam, field_sines(experiment.antennas).asin()
    )
    beam = fixed_beam(experiment, sending, float(radiated[0] / radiated.sum()))
    nomp = partial(pursuit, channel.window, receiving, experiment.max_targets)
    constellations = {"fixed_qpsk": psk(4)} | ({"fixed_qam": qam(experiment.messages)} if experiment.bits > 2 else {})
    for method, points in constellations.items():
        fixed = Ofdm(experiment.model_copy(update={"messages": len(points)}), channel.arrays)
        bench = Bench(fixed, Signal(points, beam), scenes=scenes)
        yield method, pd.concat([bench.sensing(nomp), bench.link(exact_demapper)])
    deviations = np.concatenate(
        [
            cramer_rao(channel, some, signal)[some.present]
            for some in fixed_scenes(channel, "validation", 1, bound_scenes)
        ]
    )
    errors = deviations * np.abs(np.random.default_rng(experiment.seed).normal(size=deviations.shape))
    medians = {f"median_error_{unit}": metrics.median(along) for unit, along in zip(UNITS, errors.T, strict=False)}
    yield "cramer_rao", Bench(channel, signal).table(medians)


def cramer_rao(channel: Ofdm, scenes: OfdmScenes, signal: Signal) -> Tensor:
    """(N, T_max, D): the least standard deviations of each scene's targets, estimated jointly with their amplitudes.

    The Fisher information is twice the search's curvature at the true places, on echoes without noise and clutter.
    """
    window, slots = channel.window, scenes.present.shape[1]
    clean = replace(scenes, points=scenes.points[:, :slots], fades=scenes.fades[:, :slots], noise=0 * scenes.noise)
    matched = window.match(channel.echo(clean, signal))
    search, deviations = Search(window, channel.arrays.receiving), torch.zeros_like(scenes.angles).double()
    for count in scenes.counts[scenes.counts > 0].unique().tolist():
        rows = (scenes.counts == count).nonzero()[:, 0]
        information = 2 * search.fit(matched.rows(rows), window.places(scenes.angles[rows, :count])).curvature
        deviations[rows, :count] = information.inverse().diagonal(dim1=1, dim2=2).abs().sqrt().unflatten(1, (count, -1))
    deviations[..., 0] /= scenes.angles[..., 0].cos()
    return deviations
