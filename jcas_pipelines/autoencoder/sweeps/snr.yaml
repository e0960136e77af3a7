# Sensing against the radar SNR, with a model trained at each.
base: quick
setting: radar_snr_db
values: [-10, -5, 0, 5, 10, 20, 30]
seeds: [0, 1, 2]
