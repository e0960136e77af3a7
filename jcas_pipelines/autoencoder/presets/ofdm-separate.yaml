# Separate arrays for sending and receiving, with the faults of Mateos-Ramos et al. (arXiv 2604.00806).
base: ofdm
channel_options:
  separate_arrays: true
  faults: {position_wavelengths: 0.2, least_gain: 0.95, phase_deg: 90}
evaluation: {baseline_scenes: 1500}
