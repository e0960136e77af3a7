# One walker before one low radar. A glass partition and a cabinet put mirror images inside the room's bounds.
seconds: 60
room: {x: [-3.5, 3.5], y: [0, 8.2]}
radars:
- {name: radar, position: [0, 0, 0.7], yaw_deg: 0}
people:
- {area: {x: [-2.6, 1.6], y: [1.2, 6.6]}, speed_mps: 0.9}
mirrors:
- {ends: [[1.3, 1.0], [1.3, 6.0]]}
- {ends: [[-3.0, 5.6], [-0.5, 6.8]], strength: 0.3}
sensor: {doppler_step_mps: 0.29, doppler_limit_mps: 2.35, wrong_elevation: 0.06}
echoes: {gait: true, wall_bounce: 0.15, floor_bounce: 0.05, multipath: 0.1, furniture: 0, in_3d: true}
