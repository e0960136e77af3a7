# One target and one-hot encoding, with the false-alarm correction as printed.
base: single
encoding: one_hot
