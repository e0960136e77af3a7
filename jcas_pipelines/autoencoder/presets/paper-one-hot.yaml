# One-hot encoding, with the false-alarm correction as printed.
base: paper
encoding: one_hot
