# Speed as well: 16 symbols, on a smaller array and band so that a scene stays as cheap.
base: ofdm
antennas: 16
channel_options: {subcarriers: 128, symbols: 16}
evaluation: {scenes: 6000, baseline_scenes: 800}
