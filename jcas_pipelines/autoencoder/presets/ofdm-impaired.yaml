# The array of Mateos-Ramos et al. (arXiv 2307.04111), whose gaps are off by λ/15. It is calibrated without labels.
base: ofdm
channel_options:
  faults: {gap_wavelengths: 0.06667}
evaluation: {baseline_scenes: 1500}
