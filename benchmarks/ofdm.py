"""An OFDM model on echoes from a simulator of its own, in NumPy: speed, calibration, false alarms and the bound.

jcas train ofdm --set training.radar_weight=1 --out MODEL
python benchmarks/ofdm.py MODEL [--scenes N] [--draws N] [--parts speed gaps separate strength bound]
"""

import argparse
import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from jcas_pipelines.autoencoder import load
from jcas_pipelines.autoencoder.ofdm.metrics import sensing_metrics
from jcas_pipelines.autoencoder.ofdm.model import OfdmModel

K, S, T_MAX, CHUNK = 64, 256, 5, 125
SECTOR, RANGES, PER_METRE = np.radians([-40, -20]), (10, 43.75), 4 * np.pi * 240e3 / 3e8
AMPLITUDE_AT_1_M = math.sqrt(5e-3**2 / (4 * np.pi) ** 3 / (1.380649e-23 * 290 * 10**0.8 * S * 240e3))
Array = tuple[np.ndarray, np.ndarray]  # positions in wavelengths, and gains
IDEAL = np.arange(K) / 2, np.ones(K)


def steer(array: Array, angles: np.ndarray) -> np.ndarray:
    return array[1] * np.exp(2j * np.pi * np.sin(angles)[..., None] * array[0])


def draw(random: np.random.Generator, arrays: tuple[Array, Array], beams: np.ndarray, gain_db: float = 0) -> tuple:
    """y, x, the counts and the (N, T_max, 2) truth of one scene for each of the (N, K) beams."""
    size = len(beams)
    counts, truth = (
        random.integers(T_MAX + 1, size=size),
        random.uniform(*zip(SECTOR, RANGES, strict=True), (size, T_MAX, 2)),
    )
    fades = normal(random, size, T_MAX) * (np.arange(T_MAX) < counts[:, None]) * 10 ** (gain_db / 20)
    lit = fades * AMPLITUDE_AT_1_M / truth[..., 1] ** 2 * (steer(arrays[1], truth[..., 0]) * beams[:, None]).sum(2)
    x = (1j ** random.integers(4, size=(size, S))).astype(np.complex64)
    returned = (lit[..., None] * x[:, None] * np.exp(-1j * PER_METRE * truth[..., 1:] * np.arange(S))).astype(x.dtype)
    y = steer(arrays[0], truth[..., 0]).astype(x.dtype).swapaxes(1, 2) @ returned + normal(random, size, K, S)
    return y, x, counts, truth


def normal(random: np.random.Generator, *shape: int) -> np.ndarray:
    return random.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0] * np.float32(0.5**0.5)


def plain_nomp(y: np.ndarray, x: np.ndarray, array: Array) -> tuple[np.ndarray, np.ndarray]:
    """Batched NOMP on the whole echo, with separable atoms and no residual: (N, T_max) gains, and the answers."""
    z = torch.from_numpy(y * x.conj()[:, None]) * torch.from_numpy(array[1].conj()).cfloat()[:, None]
    rates = torch.tensor(2 * np.pi * (array[0] - array[0].mean())).float(), -PER_METRE * (torch.arange(S) - S / 2)
    weights = torch.tensor(np.abs(array[1]) ** 2).float(), torch.ones(S)
    grids, cells = (torch.linspace(*np.sin(SECTOR), 40), torch.linspace(*RANGES, 56)), torch.tensor([2 / K, 2.44])

    def atoms(axis: int, values: torch.Tensor) -> torch.Tensor:
        phases = values[..., None] * rates[axis]
        return torch.complex(phases.cos(), phases.sin())

    def newton(target: int) -> None:
        a, b = atoms(0, places[..., 0]), atoms(1, places[..., 1])
        u, w = (
            each[:, target, None].conj() * rate ** torch.arange(3)[:, None] * torch.tensor([[1], [-1j], [-1]])
            for each, rate in zip((a, b), rates, strict=True)
        )
        others = amplitudes * (torch.arange(places.shape[1]) != target)
        c = u @ (z @ w.mT) - (u @ (a * weights[0]).mT * others[:, None]) @ (b @ w.mT)
        first, second = c[:, [1, 0], [0, 1]], c[:, [[2, 1], [1, 0]], [[0, 1], [1, 2]]]
        hessian = (c[:, 0, 0, None, None].conj() * second + first.conj()[:, :, None] * first[:, None]).real
        step = torch.linalg.solve(hessian, -(c[:, 0, :1].conj() * first).real).clamp(-cells / 4, cells / 4)
        places[:, target] += step * ((hessian[:, :1, 0] < 0) & (hessian.det()[:, None] > 0))

    def refit() -> tuple[torch.Tensor, torch.Tensor]:
        a, b = atoms(0, places[..., 0]), atoms(1, places[..., 1])
        gram = (a.conj() @ (a * weights[0]).mT) * (b.conj() @ b.mT) + 1e-2 * torch.eye(places.shape[1])
        products = (a.conj() * (z @ b.mH).mT).sum(2)
        solved = torch.linalg.solve(gram, products)
        return solved, (products.conj() * solved).real.sum(1)

    across, along = atoms(0, grids[0]).conj(), atoms(1, grids[1]).conj()
    spectrum, places, amplitudes = across @ z @ along.T, torch.zeros(len(z), 0, 2), z.new_zeros(len(z), 0)
    energies, answers = [torch.zeros(len(z))], torch.zeros(len(z), T_MAX, T_MAX, 2)
    for count in range(T_MAX):
        known = (across @ (atoms(0, places[..., 0]) * weights[0]).mT * amplitudes[:, None]) @ (
            atoms(1, places[..., 1]) @ along.T
        )
        peak = torch.unravel_index((spectrum - known).abs().flatten(1).argmax(1), spectrum.shape[1:])
        places = torch.cat([places, torch.stack([grids[0][peak[0]], grids[1][peak[1]]], 1)[:, None]], 1)
        amplitudes = torch.nn.functional.pad(amplitudes, (0, 1))
        newton(count)
        for _ in range(3):
            amplitudes, _ = refit()
            for target in range(count + 1):
                newton(target)
        amplitudes, energy = refit()
        energies.append(energy)
        answers[:, count, : count + 1] = torch.stack([places[..., 0].clamp(-1, 1).asin(), places[..., 1]], 2)
    return torch.stack(energies, 1).diff().numpy(), answers.numpy()


def run(sense: Callable, arrays: tuple[Array, Array], beam: np.ndarray, scenes: int, gain_db: float = 0) -> tuple:
    """CPU milliseconds a scene, the truth, and the outputs of ``sense``. Every call draws the same scenes."""
    random, parts, seconds = np.random.default_rng(1), [], 0.0
    for _ in range(scenes // CHUNK):
        y, x, *truth = draw(random, arrays, np.tile(beam, (CHUNK, 1)), gain_db)
        start = time.process_time()
        parts.append((*truth, *sense(y, x)))
        seconds += time.process_time() - start
    return 1e3 * seconds / scenes, *map(np.concatenate, zip(*parts, strict=True))


def show(name: str, milliseconds: float, *scenes: np.ndarray) -> None:
    figures = sensing_metrics(*scenes, RANGES[1] - RANGES[0], (0.035, 1.2)).set_index("metric").value
    print(
        f"{name:44} P_d {figures.p_d:.4f}  P_f {figures.p_f:.4f}  GOSPA {figures.gospa_m:.2f} m  {milliseconds:.2f} ms",
        flush=True,
    )


def show_model(name: str, model: OfdmModel, arrays: tuple[Array, Array], scenes: int, gain_db: float = 0) -> None:
    def sense(y: np.ndarray, x: np.ndarray) -> tuple:
        found = model.locate(y, x)
        return found.count, np.nan_to_num(np.stack([found.angles, found.ranges], 2))

    show(name, *run(sense, arrays, model.beam, scenes, gain_db))


def show_nomp(arrays: tuple[Array, Array], scenes: int) -> None:
    """On the least-squares beam of the true sending array, with the threshold that gives P_f = 0.01 on these scenes."""
    angles = np.arcsin(np.linspace(-1, 1, 1024))
    response, wanted = steer(arrays[1], angles), (SECTOR[0] <= angles) & (angles <= SECTOR[1])
    beam = np.linalg.solve(
        response.conj().T @ response + 100 * np.eye(K),
        response.conj().T @ (wanted * np.exp(2j * np.pi * arrays[1][0].mean() * np.sin(angles))),
    )
    milliseconds, counts, truth, gains, answers = run(
        lambda y, x: plain_nomp(y, x, arrays[0]), arrays, beam / np.linalg.norm(beam), scenes
    )
    decided = (gains > np.quantile(gains[np.arange(T_MAX) >= counts[:, None]], 0.99)).sum(1)
    show(
        "plain NOMP, told the arrays",
        milliseconds,
        counts,
        truth,
        decided,
        answers[np.arange(len(counts)), decided - 1],
    )


def calibrated(model: OfdmModel, random: np.random.Generator, arrays: tuple[Array, Array]) -> OfdmModel:
    beams = None if arrays[0] is arrays[1] else model.probing_beams(2000)
    y, x, _, _ = draw(random, arrays, np.tile(model.beam, (2000, 1)) if beams is None else beams)
    start = time.process_time()
    better = model.calibrate(y, x, beams)
    print(f"calibrated in {time.process_time() - start:.1f} CPU-seconds")
    return better


def show_bound(model: OfdmModel, scenes: int = 500, symbols: int = 4) -> None:
    """One target at 30 dB after integration, against 6/(ρ(L² − 1)) along each axis."""
    random, per_mps = np.random.default_rng(2), 4 * np.pi * 1.07 / 240e3 / 5e-3
    angles, ranges, speeds = random.uniform(*zip(SECTOR, RANGES, (-50, 50), strict=True), (scenes, 3)).T
    phases = PER_METRE * ranges[:, None, None] * np.arange(S)[:, None] + per_mps * speeds[:, None, None] * np.arange(
        symbols
    )
    x = 1j ** random.integers(4, size=(scenes, S, symbols))
    returned = (math.sqrt(1000 / (K * S * symbols)) * x * np.exp(-1j * phases)).astype(np.complex64)
    y = steer(IDEAL, angles).astype(np.complex64)[..., None, None] * returned[:, None] + normal(
        random, scenes, K, S, symbols
    )
    found = model.locate(y, x)
    errors = {
        "angle": ((found.angles[:, 0] - angles) * np.pi * np.cos(angles), K),
        "range": ((found.ranges[:, 0] - ranges) * PER_METRE, S),
        "speed": ((found.speeds[:, 0] - speeds) * per_mps, symbols),
    }
    for name, (error, length) in errors.items():
        print(f"{name}: RMSE over the bound {math.sqrt(np.mean(error**2) * 1000 * (length**2 - 1) / 6):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--scenes", type=int, default=4000)
    parser.add_argument("--draws", type=int, default=3, help="of each kind of faults")
    parser.add_argument("--parts", nargs="+", default=["speed", "gaps", "separate", "strength", "bound"])
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    model, scenes = load(arguments.model), arguments.scenes
    if "speed" in arguments.parts:
        model.locate(*draw(np.random.default_rng(), (IDEAL, IDEAL), model.beam[None])[:2])  # first calls load libraries
        show_model("locate, ideal array", model, (IDEAL, IDEAL), scenes)
        show_nomp((IDEAL, IDEAL), scenes)
    for seed in range(arguments.draws):
        random = np.random.default_rng(100 + seed)
        gaps = 2 * ((np.r_[0, random.normal(1 / 2, 1 / 15, K - 1).cumsum()], np.ones(K)),)
        shifts, losses, phases = random.uniform(-1, 1, (3, 2, K)) * (np.arange(K) > 0)
        separate = tuple(
            zip(IDEAL[0] + shifts / 5, (1 - abs(losses) / 20) * np.exp(0.5j * np.pi * phases), strict=True)
        )
        if "gaps" in arguments.parts:
            better = calibrated(model, random, gaps)
            show_model(f"gaps off by λ/15, draw {seed}", better, gaps, scenes)
            for gain_db in (-10, 20, 40) if "strength" in arguments.parts and not seed else ():
                show_model(f"  the same with targets at {gain_db:+} dB", better, gaps, scenes, gain_db)
        if "separate" in arguments.parts:
            show_model(f"separate arrays, draw {seed}", calibrated(model, random, separate), separate, scenes)
            show_nomp(separate, scenes)
    if "bound" in arguments.parts:
        show_bound(model)


if __name__ == "__main__":
    main()
