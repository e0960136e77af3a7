"""Simulated captures: people walking in a room, as mmWave radars report them."""

from jcas_pipelines.radar.simulator.capture import SimulatedCapture, simulate
from jcas_pipelines.radar.simulator.scenario import PRESETS, Scenario, load_scenario

__all__ = ["PRESETS", "Scenario", "SimulatedCapture", "load_scenario", "simulate"]
