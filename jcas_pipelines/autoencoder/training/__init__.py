"""Training: the stages, the step, its losses, and checkpoints."""
