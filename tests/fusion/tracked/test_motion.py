"""The filter against its closed form."""

import numpy as np
from numba import njit
from scipy.linalg import expm

from jcas_pipelines.fusion.tracked import state
from jcas_pipelines.fusion.tracked.filtering import motion
from jcas_pipelines.fusion.tracked.parameters import Parameters, parameter_record
from jcas_pipelines.fusion.tracked.settings import TrackerSettings


@njit
def step(tracks, parameters, dt, row, value, noise):
    motion.predict(parameters[0], tracks[0], dt)
    motion.update(parameters[0], tracks[0], row, value, noise)


def test_one_step_is_the_kalman_filter_of_singers_model():
    root, dt, noise = np.random.default_rng(0).normal(size=(6, 6)), 0.1, 0.02
    mean, covariance = np.array([1, 2, 0.8, -0.6, 0.3, 0.1]), root @ root.T
    tracks, parameters = np.zeros(1, state.TRACK), Parameters(acceleration_time=0.5)
    tracks["mean"], tracks["covariance"], tracks["agility"] = mean, covariance, 1
    row = (0.6, 0.8, -0.03, -0.04, 0.0, 0.0)
    step(tracks, parameter_record(parameters, TrackerSettings(manoeuvre=0.6), dt), dt, row, 2.5, noise)

    transition = np.kron(expm(dt * np.array([[0, 1, 0], [0, 0, 1], [0, 0, -1 / 0.5]])), np.eye(2))
    jerk = [[dt**5 / 20, dt**4 / 8, dt**3 / 6], [dt**4 / 8, dt**3 / 3, dt**2 / 2], [dt**3 / 6, dt**2 / 2, dt]]
    mean = transition @ mean
    covariance = transition @ covariance @ transition.T + 2 * 0.6**2 / 0.5 * np.kron(jerk, np.eye(2))
    gain = covariance @ row / (row @ covariance @ row + noise)
    np.testing.assert_allclose(tracks["mean"][0], mean + gain * (2.5 - mean @ row))
    np.testing.assert_allclose(tracks["covariance"][0], covariance - np.outer(gain, row @ covariance))
