# The same echo load over every channel.
scenario: echo
channel: [relay, webrtc, websocket, https, tcp, quic, webtransport-h2]
no-of-connection: 10
message-rate: 10
payload: 1KiB
duration: 5s
