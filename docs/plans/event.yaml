# An event: people arrive over five minutes, move about in rooms of 20 for ten, and leave.
scenario: avatars
room-size: 20
message-rate: 5
stay: 4m
stage:
  - 5m:100
  - 10m:100
  - 2m:0
