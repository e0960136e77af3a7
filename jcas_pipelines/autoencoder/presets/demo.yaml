# The receiver of the best preset, on the shortest schedule and the smallest sets that still show how good it is.
base: best
training: {epochs_per_stage: 4, batches_per_block: 2, batch_size: 250, learning_rate: 0.02, snapshots: [1]}
evaluation: {scenes: 10000, sweep_scenes: 3000, snapshots: [1, 2, 4]}
