# Artillery starts its users on a timetable, so the hooks in artillery.cjs hold them to a closed loop of joins.
config:
  target: '{{ $env.URL }}'
  processor: artillery.cjs
  timeout: 600
  socketio:
    transports: [websocket]
  phases:
    - duration: 1
      arrivalCount: '{{ $env.CLIENTS }}'
scenarios:
  - engine: socketio
    flow:
      - function: join
