# One model for all radar SNRs from 0 to 30 dB: each scene draws its own.
base: best
radar_snr_db: [0, 30]
