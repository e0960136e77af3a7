base: quick
channel: examples.own_channel:WallChannel
channel_options: {wall: 0.3}
