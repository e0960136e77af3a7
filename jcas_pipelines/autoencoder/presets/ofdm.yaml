# The scenario of Mateos-Ramos et al. (arXiv 2307.04111) on an ideal array: 64 antennas and 256 subcarriers.
channel: ofdm
receiver: ofdm
antennas: 64
messages: 4
max_targets: 5
radar_sector_deg: [-40, -20]
comm_sector_deg: [40, 60]
training:
  epochs_per_stage: 2
  batches_per_block: 4
  batch_size: 96
  learning_rate: 0.02
  final_rate_share: 0.05
  angle_weight: 0.3
  curriculum: false
evaluation: {scenes: 20000, snapshots: [1], baseline_scenes: 3000}
