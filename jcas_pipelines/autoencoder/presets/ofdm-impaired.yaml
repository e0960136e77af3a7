# The array of Mateos-Ramos et al. (arXiv 2307.04111), whose gaps are off by λ/15, with all power on the radar sector.
base: ofdm
channel_options:
  faults: {gap_wavelengths: 0.06667}
training: {radar_weight: 1, epochs_per_stage: 1}
evaluation: {scenes: 10000, baseline_scenes: 600}
