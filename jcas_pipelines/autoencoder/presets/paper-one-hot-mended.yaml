# One-hot encoding, with the sign of the false-alarm correction reversed.
base: paper
encoding: one_hot_mended
