# A soak: a steady crowd with steady turnover, for long enough to show a leak.
scenario: broadcast
room-size: 10
stay: 20s
stage:
  - 30s:100
  - 20m:100
