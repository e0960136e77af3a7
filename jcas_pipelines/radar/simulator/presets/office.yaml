# One person walks in, sits for 70 s and walks out; another visits meanwhile. A fan runs throughout.
# The firmware removes static clutter, so the seated person gives points only when they shift.
seconds: 100
room: {x: [0, 6], y: [0, 6]}
radars:
- {name: south, position: [3, 0, 1.3], yaw_deg: 0, sensor: {range_bias_m: 0.05}}
- {name: west, position: [0, 3.2, 1.3], yaw_deg: -90, sensor: {range_bias_m: -0.03}}
people:
- {door: [6, 4.6], enter_s: 2, leave_s: 92, route: [[4.2, 2.2], [2.2, 3.4, 70], [3.2, 4.8], [4.6, 3.0]], sits: true}
- {door: [6, 4.6], enter_s: 25, leave_s: 55, area: {x: [2.6, 6], y: [1, 6]}}
reflectors:
- {position: [1.3, 5.2, 1.1]}
sensor: {removes_static: true}
echoes: {gait: true, wall_bounce: 0.2, floor_bounce: 0.08, multipath: 0.12, in_3d: true}
