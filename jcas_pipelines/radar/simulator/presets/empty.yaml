# Furniture and false alarms only.
seconds: 15
room: {x: [0, 6], y: [0, 6]}
radars:
- {name: south, position: [3, 0, 1.2], yaw_deg: 0}
- {name: west, position: [0, 2.6, 1.2], yaw_deg: -85}
- {name: east, position: [6, 3.4, 1.2], yaw_deg: 88}
