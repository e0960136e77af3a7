# Three wall radars and two walkers, at the density and update rate of Savazzi et al. (arXiv 2405.01995).
# The layout and the routes are ours. The two walk in opposite directions, stand 0.7 m apart at the same range
# from the first radar, and then walk towards it side by side.
seconds: 12
period_s: 0.01
room: {x: [0, 6], y: [0, 6]}
radars:
- {name: south, position: [3, 0, 1.2], yaw_deg: 0}
- {name: west, position: [0, 2.6, 1.2], yaw_deg: -85}
- {name: east, position: [6, 3.4, 1.2], yaw_deg: 88}
people:
- {route: [[1.5, 1.6, 0.6], [1.8, 4.9], [2.65, 3.8, 2.5], [2.65, 1.5, 5]], speed_mps: 0.8}
- {route: [[4.3, 4.9, 0.6], [4.6, 2.3], [3.35, 3.8, 2.67], [3.35, 1.5, 5]], speed_mps: 0.8}
sensor: {density: 14}  # about 700 points a frame are left after cleaning; the paper has 625 to 815
logs: {missing: 0.01, jitter_s: 0.001}  # the paper's hosts share NTP time
