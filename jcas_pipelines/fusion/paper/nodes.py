"""The three modes of Savazzi et al.: a radar alone, cooperation (equations 3 to 6) and federation (7 and 8)."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from jcas_pipelines.fusion.header import SERVER, Kind
from jcas_pipelines.fusion.messages import Message, Points, Posterior, decode, encode
from jcas_pipelines.fusion.node import Cloud, Estimate, Mixture, Observation
from jcas_pipelines.fusion.paper.fitters import make_fitter
from jcas_pipelines.fusion.paper.mixtures import EMPTY
from jcas_pipelines.fusion.paper.scene import Scene
from jcas_pipelines.fusion.settings import FusionSettings
from jcas_pipelines.fusion.sidelink import TIME_TOLERANCE_S
from jcas_pipelines.radar.site import Site

_decode = lru_cache(maxsize=64)(decode)  # nodes in one process hear the same broadcasts, and never change a body


class _PaperNode:
    """Keeps the scene, and each radar's latest contribution until it is too old.

    So a radar counts once in an update, whether it made several frames since the last one or none.
    """

    def __init__(self, site: Site, index: int | None, period: float, settings: FusionSettings) -> None:
        self._index = SERVER if index is None else index
        self._heard = frozenset(range(len(site.radars)) if index is None else site.heard_by(index))
        periods = {SERVER: period} | {i: radar.frame_period_s or period for i, radar in enumerate(site.radars)}
        self._max_age = {sender: max(settings.max_age_s, 1.5 * max(own, period)) for sender, own in periods.items()}
        self._wire = settings.wire
        self._fitter = make_fitter(settings.fitter)
        self._scene = Scene(settings, self._max_age[SERVER])
        self._latest: dict[int, Message] = {}

    def _keep(self, kind: Kind, time: float, body: Points | Posterior) -> Message:
        own = self._latest[self._index] = Message(kind, self._index, time, body)
        return own

    def _is_current(self, message: Message, time: float) -> bool:
        return abs(time - message.time) <= self._max_age[message.sender] + TIME_TOLERANCE_S

    def _receive(self, time: float, messages: Sequence[bytes], kind: Kind) -> list[Message]:
        """Take in the messages of ``kind``, and a server's scene. Returns what is current, in the senders' order."""
        latest = {sender: held for sender, held in self._latest.items() if self._is_current(held, time)}
        for message in [_decode(bytes(message)) for message in messages]:
            if message.sender == SERVER != self._index:
                wanted = kind is Kind.POSTERIOR and message.kind is Kind.SCENE
            else:
                wanted = message.kind is kind and message.sender in self._heard
            newer = message.sender not in latest or message.time > latest[message.sender].time
            if wanted and newer and self._is_current(message, time):
                latest[message.sender] = message
        self._latest = latest
        return [latest[sender] for sender in sorted(latest)]


class LocalNode(_PaperNode):
    """A radar on its own: its mixture fit times the prior from its own last scene."""

    def observe(self, cloud: Cloud) -> Observation:
        fit, points, _ = self._observe(cloud)
        return Observation(fit, b"", points=points)

    def fuse(self, time: float, messages: Sequence[bytes]) -> Estimate:
        own = self._receive(time, (), Kind.POSTERIOR)
        posterior = own[0].body.mixture if own else EMPTY
        return Estimate(posterior, self._scene.update(posterior, time))

    def _observe(self, cloud: Cloud) -> tuple[Mixture, int, Message]:
        """The fit, the number of points in it, and the local posterior of equation 8."""
        fit = self._fitter.fit(cloud.points, cloud.clusters)
        points = int(np.count_nonzero(cloud.clusters >= 0))
        counts = [round(weight * points) for weight in fit.weights.tolist()]
        posterior = Posterior(self._scene.posterior(fit, cloud.time), counts)
        return fit, points, self._keep(Kind.POSTERIOR, cloud.time, posterior)


class FederationNode(LocalNode):
    """Exchanges local posteriors, and averages them by their numbers of points.

    A parameter server answers with the average. A radar adopts that answer for as long as it is current.
    """

    def observe(self, cloud: Cloud) -> Observation:
        fit, points, own = self._observe(cloud)
        return Observation(fit, encode(own, self._wire), own.body.numbers, points)

    def fuse(self, time: float, messages: Sequence[bytes]) -> Estimate:
        current = self._receive(time, messages, Kind.POSTERIOR)
        served = current and current[-1].kind is Kind.SCENE
        federated = current[-1].body if served else federate([message.body for message in current])
        reply = encode(Message(Kind.SCENE, SERVER, time, federated), self._wire) if self._index == SERVER else b""
        return Estimate(federated.mixture, self._scene.update(federated.mixture, time), reply)


class CooperationNode(_PaperNode):
    """Exchanges cleaned points, and fits the pooled ones with a component for each cluster of each radar."""

    def observe(self, cloud: Cloud) -> Observation:
        sizes = np.bincount(cloud.clusters + 1, minlength=1)
        inliers = np.argsort(cloud.clusters, kind="stable")[sizes[0] :]
        own = self._keep(Kind.POINTS, cloud.time, Points(cloud.points[inliers, :3], sizes[1:].tolist()))
        fit = self._fitter.fit(cloud.points, cloud.clusters)
        return Observation(fit, encode(own, self._wire), own.body.numbers, len(inliers))

    def fuse(self, time: float, messages: Sequence[bytes]) -> Estimate:
        pooled = [message.body for message in self._receive(time, messages, Kind.POINTS)]
        sizes = [size for points in pooled for size in points.sizes]
        posterior = EMPTY
        if sizes:
            clusters = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
            fit = self._fitter.fit(np.concatenate([points.xyz for points in pooled]), clusters)
            posterior = self._scene.posterior(fit, time)
        return Estimate(posterior, self._scene.update(posterior, time))


def federate(posteriors: Sequence[Posterior]) -> Posterior:
    """Equation 7: the mixture of local posteriors with α_k = Q_k / Σ Q_h."""
    counts = [count for posterior in posteriors for count in posterior.counts]
    total = sum(counts)
    if total == 0:
        return Posterior(EMPTY, [])
    shares = [(sum(own) / total, mixture.weights.tolist()) for mixture, own in posteriors]
    weights = np.array([alpha * beta for alpha, betas in shares for beta in betas])
    means = np.concatenate([mixture.means for mixture, _ in posteriors])
    covariances = np.concatenate([mixture.covariances for mixture, _ in posteriors])
    return Posterior(Mixture(weights, means, covariances), counts)
