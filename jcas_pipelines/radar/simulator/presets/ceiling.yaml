# One radar looks straight down. One person crosses and pauses beneath it, and another comes and goes.
seconds: 40
room: {x: [0, 5], y: [0, 5]}
radars:
- {name: ceiling, position: [2.5, 2.5, 2.9], tilt_deg: 90, fov_deg: 140}
people:
- {route: [[0.8, 1.0], [2.5, 2.5, 5], [4.2, 3.6], [1.2, 3.9], [2.6, 2.4], [3.9, 1.1]], speed_mps: 0.8}
- {door: [5, 1.5], enter_s: 12, leave_s: 32}
sensor: {removes_static: true}
echoes: {gait: true, wall_bounce: 0.1, floor_bounce: 0.1, multipath: 0.1, in_3d: true}
