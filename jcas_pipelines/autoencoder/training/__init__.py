"""Training: the stages, the step, its losses, and checkpoints.

The loss is (1 − w_r)·L_comm, plus w_r·w_a·L_angle in stages 1 and 3, plus w_r·L_detect in stages 2 and 3. It departs
from the text of Muth and Schmalen in these ways, whose reasons stand with the functions:

- Two penalties, zero for a sound link: ``losses.crowding``, and the paper receiver's ``link_penalty``.
- The offset is ranked among the X = Σ(T_max − Tₙ) logits of absent targets, where the text has ΣTₙ, and it takes the
  mean gradient of the ranks around it (``Counting.threshold``).
- Each snapshot count gets its threshold from a calibration set, where the paper keeps the last batch's offset.
  Snapshots vote by their median logit, which also settles ties.
- ``permute`` pairs angles by rank, which on a line is the best order (``losses.angle_loss``).
- The constellation's power is normalised over its M points, and not over a batch.
- For speed, a batch combines windows of noise and steering vectors that are drawn once an epoch. Calibration and
  validation draws are all independent.
- The history comes from the training batches, before the networks learn from them. Its RMSE covers all targets,
  detected or not, so it is higher than the validation's.
"""
