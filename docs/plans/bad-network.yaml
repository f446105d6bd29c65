# Through the server or peer to peer, as the link gets worse.
scenario: echo
channel: [relay, webrtc, websocket, quic]
latency: [0ms, 50ms, 500ms]
loss: 1%
no-of-connection: 5
message-rate: 10
duration: 5s
seed: 1
