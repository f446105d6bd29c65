/** @type {import('../../record/schema.js').ProtocolTraits} */
export const traits = {
  name: 'easyrtc',
  title: 'EasyRTC',
  has: ['rooms', 'roster', 'broadcast', 'direct', 'presence', 'acks'],
  answersPushes: true,
  // TCP, WebSocket, Socket.IO and the login.
  joinRoundTrips: 4,
  tweaks: { roomUpdates: 'coalesce', repeatedUpdates: 'dedupe', messages: 'relay:window=20ms' },
  hints: [
    {
      codes: ['ROSTER_FLOOD'],
      side: 'server',
      hint: 'A client keeps at most 1,000 rooms and 500,000 peers, with names of up to 128 characters. Look for a listener that sends room updates without end.',
    },
    {
      codes: ['LOGIN_GEN_FAIL'],
      side: 'server',
      hint: "Either the room is full, or a listener such as roomJoin refused the client; the server's log says which. open-easyrtc admits 100 to a room unless roomMaxConnection is raised or 0. For a guarded room, check --room and --users.",
    },
    {
      codes: ['LOGIN_BAD_AUTH'],
      side: 'setup',
      hint: "The server's authenticate listener refused the login. Give what it expects with --credential or --users.",
    },
    {
      codes: ['LOGIN_APP_AUTH_FAIL'],
      side: 'setup',
      hint: 'The server does not have this application. Check --app.',
    },
    {
      codes: ['LOGIN_BAD_ROOM', 'MSG_REJECT_BAD_ROOM'],
      side: 'server',
      hint: 'The room is full, or may not be created, or a roomJoin listener refused the client. Check --room, --users and roomMaxConnection.',
    },
    {
      codes: ['MSG_REJECT_TARGET_ROOM'],
      side: 'setup',
      hint: 'The sender is not in that room. If the server has no default room, give --room.',
    },
    {
      codes: [
        'LOGIN_BAD_APP_NAME',
        'LOGIN_BAD_STRUCTURE',
        'LOGIN_BAD_USER_CFG',
        'LOGIN_NO_SOCKETS',
        'LOGIN_TIMEOUT',
        'MSG_REJECT_BAD_DATA',
        'MSG_REJECT_BAD_FIELD',
        'MSG_REJECT_BAD_SIZE',
        'MSG_REJECT_BAD_STRUCTURE',
        'MSG_REJECT_BAD_TYPE',
        'MSG_REJECT_GEN_FAIL',
        'MSG_REJECT_NO_AUTH',
        'MSG_REJECT_NO_ROOM_LIST',
        'MSG_REJECT_PRESENCE',
        'MSG_REJECT_TARGET_EASYRTCID',
        'MSG_REJECT_TARGET_GROUP',
      ],
      side: 'server',
      hint: 'EasyRTC rejected the message. Its log, at logLevel "debug", says why.',
    },
  ],
};
