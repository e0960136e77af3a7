# The paper's experiment with one target.
base: paper
messages: 4
max_targets: 1
radar_snr_db: 0
