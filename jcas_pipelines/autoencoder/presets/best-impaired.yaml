# The unfolded receiver on an array with faults that it is not told: position errors of λ/30, 1 dB and 10 degrees.
base: best
array: {position_wavelengths: 0.03333, gain_db: 1, phase_deg: 10}
