# The profile that a board ships with: grouped peaks, static clutter, and Doppler that aliases at 1 m/s.
seconds: 40
room: {x: [0, 6], y: [0, 6]}
radars:
- {name: south, position: [3, 0, 1.3], yaw_deg: 0, sensor: {range_bias_m: 0.07}}
- {name: west, position: [0, 3.2, 1.3], yaw_deg: -90, sensor: {range_bias_m: 0.04}}
people: [{speed_mps: 1.1}, {speed_mps: 0.9}]
sensor: {groups_peaks: true, time_multiplexed: true, doppler_limit_mps: 1, range_bin_m: 0.044}
echoes: {gait: true, wall_bounce: 0.06, floor_bounce: 0.03, multipath: 0.05, furniture: 8, in_3d: true}
