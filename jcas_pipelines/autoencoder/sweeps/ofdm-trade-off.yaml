# OFDM sensing against rate, with 64 shaped points. QPSK and 64-QAM on the fixed beam run at each model's power split.
base: ofdm
overrides:
  messages: 64
  receiver_options: {probabilistic_shaping: true}
  evaluation: {scenes: 6000, baseline_scenes: 400}
setting: training.radar_weight
values: [0.7, 0.9, 0.97, 0.99, 0.997]
