"""Yardstick: the paper's joint training step as a careful researcher writes it in eager PyTorch.

Fully vectorised, paper widths, batch 10,000, permute matching. Prints the median milliseconds per step: on one
thread in CPU time, which other work on the machine disturbs less.
"""

import itertools
import math
import statistics
import time

import torch
import torch.nn.functional as F
from torch import nn

K, M, T, N = 16, 8, 3, 10_000


def mlp(*widths):
    layers = [m for a, b in itertools.pairwise(widths) for m in (nn.Linear(a, b), nn.ELU())]
    return nn.Sequential(*layers[:-1])


encoder, beamformer, decoder = (
    mlp(M, 2 * M, 2 * M, 2 * M, 2),
    mlp(5, K, K, 2 * K, 2 * K),
    mlp(2, 2 * M, 2 * M, 2 * M, M),
)
detector, estimator = mlp(2 * K, 2 * K, 2 * K, K, T), mlp(2 * K, 2 * K, 2 * K, K, T)
optimiser = torch.optim.Adam(nn.ModuleList([encoder, beamformer, decoder, detector, estimator]).parameters())
sectors = torch.tensor([-20.0, 20, 30, 50, 0]).deg2rad()
orders = torch.tensor(list(itertools.permutations(range(T))))
bits = ((torch.arange(M)[:, None] >> torch.arange(3)) & 1).float()


def steer(angle):
    return torch.exp(1j * math.pi * angle.sin()[..., None] * torch.arange(K))


def noise(*shape):
    return torch.randn(*shape, dtype=torch.cfloat)


def step():
    message = torch.randint(M, (N,))
    x = torch.view_as_complex(encoder(F.one_hot(message, M).float()))
    x = x / x.abs().square().mean().sqrt()
    v = torch.view_as_complex(beamformer(sectors).view(K, 2))
    v = v / v.norm()
    kappa = noise(N) * (steer(torch.empty(N).uniform_(*sectors[2:4])) @ v)
    ones = decoder(torch.view_as_real(x + 0.1 * noise(N) / kappa)).softmax(1) @ bits
    comm = F.binary_cross_entropy(ones.clamp(1e-6, 1 - 1e-6), bits[message])
    present = (torch.arange(T) < torch.randint(T + 1, (N, 1))).float()
    angles = torch.empty(N, T).uniform_(*sectors[:2])
    a = steer(angles)
    z = ((noise(N, T) * present * (a @ v) * x[:, None])[..., None] * a).sum(1) + 0.1 * noise(N, K)
    z = torch.view_as_real(z).flatten(1)
    logits = detector(z)
    absent = logits[present == 0].sort().values
    detect = F.binary_cross_entropy_with_logits(logits - absent[int(0.99 * len(absent))], present)
    estimates = math.pi / 2 * estimator(z).tanh()
    angle = ((estimates[:, orders] - angles[:, None]).square() * present[:, None]).mean(2).min(1).values.mean()
    optimiser.zero_grad()
    (0.1 * comm + 0.9 * detect + 18 * angle).backward()
    optimiser.step()


if __name__ == "__main__":
    seconds, clock = [], time.process_time if torch.get_num_threads() == 1 else time.perf_counter
    for _ in range(100):
        start = clock()
        step()
        seconds.append(clock() - start)
    print(f"{1e3 * statistics.median(seconds):.2f}")
