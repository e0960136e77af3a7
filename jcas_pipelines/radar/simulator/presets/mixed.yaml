# Radars of unequal resolution and field of view, and three people who wander.
seconds: 30
room: {x: [0, 6], y: [0, 6]}
radars:
- {name: south, position: [3, 0, 1.2], yaw_deg: 0}
- {name: west, position: [0, 2.6, 1.2], yaw_deg: -85, fov_deg: 60, sensor: {beam_deg: 12}}
- {name: east, position: [6, 3.4, 1.2], yaw_deg: 88, sensor: {beam_deg: 50, range_bin_m: 0.12, density: 0.5}}
people: 3
