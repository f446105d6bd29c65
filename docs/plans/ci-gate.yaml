# A gate for CI on your own deployment. The secret comes from the environment and is never stored.
url: ${SIGNALING_URL}
header:
  Authorization: Bearer ${SIGNALING_TOKEN}
no-of-connection: 200
room-size: 20
threshold:
  - roundtrip.p95<500ms
  - errorRate<1%
