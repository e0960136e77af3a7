"""Judging a trained model: metrics, trials on fixed sets, tables and curves."""
