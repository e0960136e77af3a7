"""Classical receivers, bounds and constellations that the learned link is measured against."""
