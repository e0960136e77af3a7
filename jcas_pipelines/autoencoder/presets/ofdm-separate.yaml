# The same with separate arrays for sending and receiving, and the faults of arXiv 2604.00806.
base: ofdm-impaired
channel_options:
  separate_arrays: true
  faults: {gap_wavelengths: 0, position_wavelengths: 0.2, least_gain: 0.95, phase_deg: 90}
