# The networks of the spectrum preset on a short schedule with small batches.
networks: {inputs: spectrum}
training: {epochs_per_stage: 10, batches_per_block: 15, batch_size: 1000, learning_rate: 0.01, final_rate_share: 0.05}
evaluation: {scenes: 100000, sweep_scenes: 10000, snapshots: [1, 2, 4, 8]}
