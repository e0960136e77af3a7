# Two people meet and walk side by side, and a third crosses the room.
seconds: 15
room: {x: [0, 6], y: [0, 6]}
radars:
- {name: south, position: [3, 0, 1.2], yaw_deg: 0}
- {name: west, position: [0, 2.6, 1.2], yaw_deg: -85}
- {name: east, position: [6, 3.4, 1.2], yaw_deg: 88}
people:
- {route: [[1.3, 1.6], [2.6, 4.4, 1], [2.6, 1.8], [1.4, 4.6]], speed_mps: 0.9}
- {route: [[4.9, 1.8], [3.4, 4.4, 1.1], [3.4, 1.8], [4.7, 4.2]], speed_mps: 0.9}
- {route: [[0.9, 5.3], [5.1, 5.2], [5.2, 0.9]], speed_mps: 1.1, enter_s: 4, leave_s: 12}
zones:
- {name: table, polygon: [[2, 3.6], [4, 3.6], [4, 4.9], [2, 4.9]]}
- {name: window, polygon: [[4.3, 0.5], [5.8, 0.5], [5.8, 2.4], [4.3, 2.4]]}
lines:
- {name: aisle, from: [0.6, 3], to: [5.6, 3]}
