# Bulk data over every channel, both ways.
scenario: throughput
channel: [relay, webrtc, websocket, https, tcp, quic, webtransport-h2]
no-of-connection: 1
duration: 2s
repeat: 3
