# Two users, each with its own stream and its own column of the precoder.
base: ofdm
messages: 16
channel_options:
  other_users_deg: [[10, 30]]
