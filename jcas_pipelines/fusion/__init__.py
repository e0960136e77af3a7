"""Locating people from several radars: cleaning, mixtures, the fusion modes, calibration and scoring."""
