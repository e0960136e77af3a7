# The unfolded receiver on the paper's setting with several targets. It has few weights, so it needs few steps.
receiver: unfolded
training:
  epochs_per_stage: 8
  batches_per_block: 9
  batch_size: 1000
  learning_rate: 0.01
  radar_weight: 0.85
  final_rate_share: 0.02
  snapshots: [1, 1, 4]
# The sets are large enough to hold the false-alarm rate within 10% at every snapshot count.
evaluation: {scenes: 250000, sweep_scenes: 150000, snapshots: [1, 2, 4, 8]}
