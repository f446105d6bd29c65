# The published study that signalbench grew from: 700 clients in one room of the original EasyRTC.
# Its 245,350 messages are 244,650 updates and 700 tokens.
# Its gigabyte of memory appears only when the clients leave the server's pushes unanswered.
server: easyrtc
app: xyz
no-of-connection: 700
no-of-concurrent-connections: [1, 5, 10]
ack: never
