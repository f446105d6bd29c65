# A spike: a calm minute, ten times as many within seconds, and then time to recover.
scenario: broadcast
room-size: 50
stay: 1m
stage:
  - 10s:50
  - 1m:50
  - 5s:500
  - 30s:500
  - 5s:50
  - 1m:50
