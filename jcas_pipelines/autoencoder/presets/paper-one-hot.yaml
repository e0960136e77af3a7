# One-hot encoding, with the loss of the authors' program.
base: paper
encoding: one_hot
