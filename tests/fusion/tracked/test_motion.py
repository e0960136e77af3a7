"""The filter against its closed form."""

import numpy as np
from numba import njit
from scipy.linalg import expm

from jcas_pipelines.fusion.tracked import state
from jcas_pipelines.fusion.tracked.filtering import motion


@njit
def step(tracks, scenes, dt, row, value, noise):
    motion.predict(tracks[0], dt, scenes[0])
    motion.update(tracks[0], row, value, noise)


def test_one_step_is_the_kalman_filter_of_singers_model():
    root, dt, noise = np.random.default_rng(0).normal(size=(6, 6)), 0.1, 0.02
    mean, covariance = np.array([1, 2, 0.8, -0.6, 0.3, 0.1]), root @ root.T
    tracks, scenes = np.zeros(1, state.TRACK), np.zeros(1, state.SCENE)
    tracks["mean"], tracks["covariance"], tracks["agility"], scenes["manoeuvre"] = mean, covariance, 1, 0.6
    row = (0.6, 0.8, -0.03, -0.04, 0.0, 0.0)
    step(tracks, scenes, dt, row, 2.5, noise)

    transition = np.kron(expm(dt * np.array([[0, 1, 0], [0, 0, 1], [0, 0, -1 / motion.FADING_S]])), np.eye(2))
    jerk = [[dt**5 / 20, dt**4 / 8, dt**3 / 6], [dt**4 / 8, dt**3 / 3, dt**2 / 2], [dt**3 / 6, dt**2 / 2, dt]]
    mean = transition @ mean
    covariance = transition @ covariance @ transition.T + 2 * 0.6**2 / motion.FADING_S * np.kron(jerk, np.eye(2))
    gain = covariance @ row / (row @ covariance @ row + noise)
    np.testing.assert_allclose(tracks["mean"][0], mean + gain * (2.5 - mean @ row))
    np.testing.assert_allclose(tracks["covariance"][0], covariance - np.outer(gain, row @ covariance))
