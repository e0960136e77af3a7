# One target and one-hot encoding, with the sign of the correction reversed.
base: single
encoding: one_hot_mended
