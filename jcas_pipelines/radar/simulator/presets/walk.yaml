# One person wanders for a minute, for calibration. The logs have every fault seen in real ones.
seconds: 60
room: {x: [0, 6], y: [0, 6]}
radars:
- {name: south, position: [3, 0, 1.2], yaw_deg: 0}
- {name: west, position: [0, 2.6, 1.2], yaw_deg: -85, clock_offset_s: 0.35}
- {name: east, position: [6, 3.4, 1.2], yaw_deg: 88, clock_offset_s: -1.2}
people: 1
logs: {missing: 0.05, jitter_s: 0.025, restart_every_s: 25}
