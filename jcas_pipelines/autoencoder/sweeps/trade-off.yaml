# Communication against sensing, as the weight w_r moves the beam from one sector to the other.
base: quick
setting: training.radar_weight
values: [0.02, 0.1, 0.3, 0.6, 0.9, 0.99]
seeds: [0, 1, 2]
