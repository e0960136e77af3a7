base: quick
channel: examples.sionna_channel:SionnaLink
comm_snr_db: 10
