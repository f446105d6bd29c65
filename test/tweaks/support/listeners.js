/**
 * Listeners of the kinds that real servers have, by event. Each gets EasyRTC's events and `wait`, which parks a
 * callback until the test lets it go.
 */
const nothing = () => {};

export const LISTENERS = {
  authenticate: {
    waits:
      ({ wait }) =>
      (...args) =>
        wait(args.at(-1)),
    refuses:
      () =>
      (_socket, _id, _app, username, ...rest) =>
        rest.at(-1)(/7$/.test(username) ? new Error('no') : null),
  },
  authenticated: {
    waits:
      ({ wait }) =>
      (_, next) =>
        wait(next),
    renames: () => (connection, next) => connection.setUsername(`dr-${connection.getUsername()}`, next),
    clearsName: () => (connection, next) => connection.setUsername(null, next),
    setsPresence: () => (connection, next) => connection.setPresence({ status: 'new' }, next),
    sharesBuffer: () => (connection, next) =>
      connection.setField('key', Buffer.from('k'), { isShared: true }, next),
    joinsAnother:
      ({ events }) =>
      (connection, next) =>
        events.emit('roomJoin', connection, 'default', null, () => next(null)),
  },
  getIceConfig: {
    waits:
      ({ wait }) =>
      (connection, callback) => {
        connection.socket.onRosterBuilt?.();
        wait(() => callback(null, []));
      },
  },
  roomCreate: {
    setsField:
      ({ events }) =>
      (app, creator, name, options, callback) =>
        events.emitDefault('roomCreate', app, creator, name, options, (error, room) => {
          room?.setField('topic', name === 'b' ? Buffer.from(name) : name, { isShared: true });
          callback(error, room);
        }),
  },
  roomJoin: {
    waits:
      ({ events, wait }) =>
      (...args) =>
        wait(() => events.emitDefault('roomJoin', ...args)),
    refuses:
      ({ events }) =>
      (connection, name, parameter, callback) =>
        name === 'b'
          ? callback(new Error('staff only'))
          : events.emitDefault('roomJoin', connection, name, parameter, callback),
    redirects:
      ({ events }) =>
      (connection, name, ...rest) =>
        events.emitDefault('roomJoin', connection, name === 'b' ? 'default' : name, ...rest),
    joinsSilently: () => (connection, name, _, callback) => connection.joinRoom(name, callback),
    joinsByLookUp: () => (connection, name, _, callback) =>
      connection.getApp().connection(connection.getEasyrtcid(), (_, found) =>
        found.joinRoom(name, (error, membership) => {
          if (error) return callback(error);
          membership.setApiField({ seat: { fieldName: 'seat', fieldValue: name } });
          membership.emitRoomDataDelta(false, () => callback(null, membership));
        }),
      ),
  },
  roomLeave: {
    waits:
      ({ events, wait }) =>
      (connection, ...rest) => {
        const leave = () => events.emitDefault('roomLeave', connection, ...rest);
        if (connection.socket.connected) wait(leave);
        else leave();
      },
    leavesItself: () => (connection, name, next) =>
      connection.room(name, (error, membership) => (error ? next(error) : membership.leaveRoom(next))),
  },
  msgTypeSetPresence: {
    tellsNobody: () => (connection, presence, reply) =>
      connection.setPresence(presence, () => reply({ msgType: 'ack' })),
  },
  emitReturnToken: {
    readsToken:
      ({ events }) =>
      (connection, reply, next) =>
        events.emitDefault(
          'emitReturnToken',
          connection,
          (token) => {
            for (const { clientList } of Object.values(token.msgData.roomData))
              for (const entry of Object.values(clientList)) entry.username = entry.username?.toUpperCase();
            reply(token);
          },
          next,
        ),
  },
  emitEasyrtcCmd: {
    hidesSome:
      ({ events }) =>
      (connection, type, message, callback, next) =>
        JSON.stringify(message).includes('"s2"')
          ? next(null)
          : events.emitDefault('emitEasyrtcCmd', connection, type, message, callback, next),
  },
  emitEasyrtcMsg: {
    censors:
      ({ events }) =>
      (connection, type, message, ...rest) =>
        events.emitDefault(
          'emitEasyrtcMsg',
          connection,
          type,
          { ...message, msgData: [message.msgData, connection.getUsername()] },
          ...rest,
        ),
  },
  easyrtcMsg: {
    guards:
      ({ events }) =>
      (connection, message, reply, next) =>
        message.targetRoom === 'b'
          ? reply({ msgType: 'error' })
          : events.emitDefault('easyrtcMsg', connection, message, reply, next),
    relaysItself:
      ({ events }) =>
      (connection, message, reply, next) => {
        if (!message.targetRoom) return events.emitDefault('easyrtcMsg', connection, message, reply, next);
        const outgoing = { ...message, senderEasyrtcid: connection.getEasyrtcid() };
        connection
          .getApp()
          .room(message.targetRoom, (_, room) =>
            room?.getConnectionObjects((_, members) =>
              members.forEach((each) =>
                events.emit('emitEasyrtcMsg', each, message.msgType, outgoing, null, nothing),
              ),
            ),
          );
        reply({ msgType: 'ack' });
      },
  },
};

/** A `setUp` for a stage. `choices` names a listener for some of the events, and `log` gets each call of one. */
export function listenWith(choices, { wait = (callback) => setTimeout(callback, 20), log = [] } = {}) {
  return (events) => {
    for (const [event, kind] of Object.entries(choices)) {
      if (!kind) continue;
      const listener = LISTENERS[event][kind]({ events, wait });
      events.on(event, (...args) => {
        const texts = event === 'authenticate' ? [] : args.filter((each) => typeof each === 'string');
        log.push([event, ...texts, args[0].getUsername?.(), args[1]?.targetRoom].join());
        listener(...args);
      });
    }
  };
}
