# One model for all radar SNRs from 0 to 30 dB. Its beam follows the SNR that it is told.
base: best
radar_snr_db: [0, 30]
