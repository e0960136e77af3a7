# The paper's experiment with one target.
base: paper
messages: 4
max_targets: 1
radar_snr_db: 0
evaluation: {scenes: 900000, sweep_scenes: 200000}  # one slot a scene, so more scenes for the same P_f precision
