"""The two interchangeable ways to run DBSCAN and EM: compiled kernels, and scikit-learn."""

import warnings
from typing import Protocol

import numpy as np

from jcas_pipelines.fusion.node import Mixture
from jcas_pipelines.fusion.paper import em
from jcas_pipelines.fusion.paper.dbscan import dbscan
from jcas_pipelines.fusion.settings import FitterName


class Fitter(Protocol):
    """Clusters a frame and fits a mixture to it."""

    def cluster(self, xy: np.ndarray, eps: float, min_samples: int) -> np.ndarray:
        """DBSCAN labels, int32 (n,), of the floor positions ``xy``, float64 (n, 2)."""

    def fit(self, points: np.ndarray, clusters: np.ndarray) -> Mixture:
        """EM on the clustered rows of ``points``, float32 (n, 3 or more), one component starting from each cluster."""


class CompiledFitter:
    """The numba kernels."""

    def cluster(self, xy: np.ndarray, eps: float, min_samples: int) -> np.ndarray:
        return dbscan(xy, eps, min_samples)

    def fit(self, points: np.ndarray, clusters: np.ndarray) -> Mixture:
        return Mixture(*em.fit_mixture(points, clusters, em.MAX_ITERATIONS))


class ScikitLearnFitter:
    """``DBSCAN`` and ``GaussianMixture``, from the same start and with the same stopping rule."""

    def cluster(self, xy: np.ndarray, eps: float, min_samples: int) -> np.ndarray:
        from sklearn.cluster import DBSCAN

        if len(xy) == 0:
            return np.empty(0, np.int32)
        return DBSCAN(eps=eps, min_samples=min_samples).fit_predict(xy).astype(np.int32)

    def fit(self, points: np.ndarray, clusters: np.ndarray) -> Mixture:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        start = Mixture(*em.fit_mixture(points, clusters, 0))
        inliers = points[clusters >= 0, :3].astype(np.float64)
        if len(inliers) < 2:  # fewer than GaussianMixture accepts
            return start
        model = GaussianMixture(
            len(start.weights),
            tol=em.TOLERANCE,
            reg_covar=em.VARIANCE_FLOOR,
            max_iter=em.MAX_ITERATIONS,
            init_params="random_from_data",  # the cheapest; the three starts below replace it
            weights_init=start.weights / start.weights.sum(),
            means_init=start.means,
            precisions_init=np.linalg.inv(start.covariances),
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(inliers)
        return Mixture(model.weights_, model.means_, model.covariances_)


def make_fitter(name: FitterName) -> Fitter:
    """The fitter that ``FusionSettings.fitter`` names."""
    return CompiledFitter() if name == "compiled" else ScikitLearnFitter()
