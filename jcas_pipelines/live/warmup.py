"""Compiling and loading the fusion kernels before the first real frame, which must not wait for them."""

import gc

import numpy as np

from jcas_pipelines.fusion.cleaning import Cleaner
from jcas_pipelines.fusion.network import Network
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.radar.frame import Frame
from jcas_pipelines.radar.site import Radar, Site


def warm_up(settings: FusionSettings) -> None:
    """Fuse two made-up people, seen by two made-up radars, and throw the result away."""
    site = Site(radars=tuple(Radar(name=str(index), position=(0.2 * index, 0, 1)) for index in range(2)))
    settings = settings.model_copy(update={"viewpoint": None})
    network, cleaners = Network(site, 0.1, settings), [Cleaner(site, index, settings) for index in range(2)]
    random = np.random.default_rng(0)
    for step in range(25):
        clouds = []
        for index, cleaner in enumerate(cleaners):
            people = np.array([[x - 0.2 * index, 2 + 0.05 * step, 0, 0.5, 20] for x in (-0.5, 0.5)]).repeat(25, axis=0)
            points = random.normal(people, [0.08, 0.08, 0.3, 0.2, 2]).astype(np.float32)
            clouds.append((index, cleaner(Frame(step, 0.1 * step, points))))
        network.step(0.1 * step, clouds)
    _keep_collections_short()


def _keep_collections_short() -> None:
    """A rare collection, or one that walks the libraries' objects, would take longer than an update."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(700)
