# One target and one-hot encoding, with the loss of the authors' program.
base: single
encoding: one_hot
