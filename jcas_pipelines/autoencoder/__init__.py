"""The learned JCAS link: channel, networks, losses, training, classical baselines and metrics."""
