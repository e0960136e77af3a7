import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import multivariate_normal

from jcas_pipelines.fusion.node import Mixture
from jcas_pipelines.fusion.paper.fitters import CompiledFitter, ScikitLearnFitter
from jcas_pipelines.fusion.paper.mixtures import EMPTY, density, kl_divergence
from jcas_pipelines.fusion.paper.posterior import apply_prior, find_scene

seeds = st.integers(0, 2**32 - 1)


def blobs(seed, count, size):
    random = np.random.default_rng(seed)
    centres = random.uniform(0, 2, (count, 3))
    points = np.concatenate([random.normal(centre, (0.1, 0.15, 0.3), (size, 3)) for centre in centres])
    return points.astype(np.float32), np.arange(count, dtype=np.int32).repeat(size)


def random_mixture(seed, count):
    random = np.random.default_rng(seed)
    factors = random.normal(0, 0.08, (count, 3, 3))
    covariances = factors @ factors.transpose(0, 2, 1) + 0.005 * np.eye(3)
    return Mixture(random.dirichlet(np.full(count, 5.0)), random.uniform(0, 1, (count, 3)), covariances)


def round_mixture(weights, places, spread=0.1):
    means = np.array([(x, y, 1.0) for x, y in places])
    return Mixture(np.array(weights), means, np.tile(spread**2 * np.eye(3), (len(weights), 1, 1)))


def floor_grid(low, high, steps):
    return np.stack(np.meshgrid(*[np.linspace(low, high, steps)] * 2), axis=-1).reshape(-1, 2)


@given(seeds, st.integers(1, 5), st.integers(1, 150), st.floats(0.02, 0.5), st.integers(1, 20), st.booleans())
def test_dbscan_gives_the_labels_of_scikit_learn(seed, count, size, eps, min_samples, stray):
    xy = np.random.default_rng(seed).permutation(blobs(seed, count, size)[0][:, :2]).astype(float)
    xy[0] += 400 * stray
    expected = ScikitLearnFitter().cluster(xy, eps, min_samples)
    np.testing.assert_array_equal(CompiledFitter().cluster(xy, eps, min_samples), expected)


@pytest.mark.parametrize("fitter", [CompiledFitter(), ScikitLearnFitter()])
@pytest.mark.parametrize("count", [0, 1, 7])
def test_no_points_or_identical_ones(fitter, count):
    clusters = fitter.cluster(np.ones((count, 2)), 0.1, 1)
    assert clusters.tolist() == [0] * count
    fit = fitter.fit(np.ones((count, 5), np.float32), clusters)
    np.testing.assert_allclose(fit.means, np.ones((min(count, 1), 3)))
    assert (np.linalg.eigvalsh(fit.covariances) > 0).all()


@given(seeds, st.integers(1, 5), st.integers(3, 80), st.booleans(), st.sampled_from([0, 9000]))
def test_em_gives_the_mixture_of_scikit_learn(seed, count, size, flat, origin):
    points, clusters = blobs(seed, count, size)
    points[:, 2] *= not flat
    points += origin
    clusters[::size] = -1
    fits = CompiledFitter().fit(points, clusters), ScikitLearnFitter().fit(points, clusters)
    for ours, theirs in zip(*fits, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5, rtol=0)


def test_density_is_that_of_scipy():
    mixture, points = random_mixture(0, 3), np.random.default_rng(1).uniform(0, 1, (50, 3))
    for axes in (2, 3):
        parts = [
            weight * multivariate_normal(mean[:axes], covariance[:axes, :axes]).pdf(points[:, :axes])
            for weight, mean, covariance in zip(*mixture, strict=True)
        ]
        np.testing.assert_allclose(density(mixture, points[:, :axes]), sum(parts))


@pytest.mark.parametrize("seed", range(4))
def test_likelihood_times_prior_has_the_moments_of_the_product_on_a_grid(seed):
    likelihood, step, birth = random_mixture(seed, 3), 0.1, 0.05
    patches = find_scene(*random_mixture(seed + 100, 4), 0.1)
    grid = floor_grid(-1.5, 2.5, 160)
    prior = np.full(len(grid), birth)
    for x, y, _, xx, xy, yy, _ in patches:
        patch = multivariate_normal([x, y], np.array([[xx, xy], [xy, yy]]) + step**2 * np.eye(2))
        prior += patch.pdf(grid) / patch.pdf([x, y])
    products = np.array([density(Mixture(*(part[k : k + 1] for part in likelihood)), grid) for k in range(3)]) * prior

    weights, means, covariances = apply_prior(*likelihood, patches, step, birth)

    np.testing.assert_allclose(weights, products.sum(axis=1) / products.sum(), atol=1e-6)
    for k, product in enumerate(products):
        np.testing.assert_allclose(means[k, :2], np.average(grid, axis=0, weights=product), atol=1e-6)
        np.testing.assert_allclose(covariances[k, :2, :2], np.cov(grid.T, aweights=product, ddof=0), atol=1e-6)
    assert (np.linalg.eigvalsh(covariances) > 0).all()


@given(seeds, st.integers(1, 6))
def test_positions_are_local_maxima_above_the_threshold(seed, count):
    mixture = random_mixture(seed, count)
    patches = find_scene(*mixture, 0.45)
    heights = density(mixture, patches[:, :2])
    assert heights[0] >= 0.99 * density(mixture, floor_grid(-0.2, 1.2, 70)).max()
    np.testing.assert_allclose(patches[:, 6], heights / heights[0], atol=1e-3)
    assert (patches[:, 6] > 0.45).all()
    for patch, height in zip(patches, heights, strict=True):
        assert density(mixture, patch[:2] + floor_grid(-0.01, 0.01, 3)).max() <= height * 1.0001


def test_the_threshold_is_relative_to_the_peak():
    assert len(find_scene(*round_mixture([1, 0.46], [(0, 0), (2, 0)]), 0.45)) == 2
    assert len(find_scene(*round_mixture([1, 0.44], [(0, 0), (2, 0)]), 0.45)) == 1
    assert len(find_scene(*EMPTY, 0.45)) == 0


def test_overlapping_components_give_one_maximum_between_them():
    (patch,) = find_scene(*round_mixture([0.5, 0.5], [(0, 0), (0.5, 0)], spread=0.3), 0.45)
    np.testing.assert_allclose(patch[:3], [0.25, 0, 1], atol=1e-3)


@given(seeds)
def test_divergence_of_two_gaussians_is_the_closed_form(seed):
    p, q = random_mixture(seed, 1), random_mixture(seed + 1, 1)
    precision, gap = np.linalg.inv(q.covariances[0]), (p.means - q.means)[0]
    ratio = precision @ p.covariances[0]
    expected = 0.5 * (np.trace(ratio) + gap @ precision @ gap - 3 - np.log(np.linalg.det(ratio)))
    assert kl_divergence(p, q) == pytest.approx(expected)


def test_divergence_of_mixtures_is_the_integral():
    p, q, grid = random_mixture(1, 3), random_mixture(2, 4), floor_grid(-1, 2, 200)
    shares = density(p, grid) / density(p, grid).sum()
    integral = shares @ np.log(density(p, grid) / density(q, grid))
    assert kl_divergence(p, q, floor=True) == pytest.approx(integral, rel=0.03)
    assert kl_divergence(p, p) == 0
    assert np.isnan(kl_divergence(p, EMPTY))
