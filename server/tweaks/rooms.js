import { intercept } from '../hooks/intercept.js';
import { Seating } from '../hooks/seating.js';

/**
 * Puts a client that asks for the room `lobby` into `lobby.1`, `lobby.2` and so on, `options.size` to each.
 * The client may go on using either name.
 * @param {import('../../lib/public.js').TweakContext} context
 */
export default function rooms({ easyrtc, options: { size = 10 } = {} }) {
  /** @type {Map<string, Seating>} by application and room */
  const seatings = new Map();
  /** @type {WeakMap<object, Map<string, ReturnType<Seating['take']>>>} by socket, then by the name asked for */
  const seats = new WeakMap();
  /** @type {(connection: any, name: string) => string} */
  const actual = (connection, name) => seats.get(connection.socket)?.get(name)?.name ?? name;

  /** @type {(connection: any, name: string) => string} */
  function seat(connection, name) {
    const { socket } = connection;
    const held = seats.get(socket) ?? new Map();
    if (!seats.has(socket)) socket.once('disconnect', () => held.forEach((each) => each.release()));
    seats.set(socket, held);
    if (!held.has(name) && ![...held.values()].some((each) => each.name === name)) {
      const key = `${connection.getAppName()}/${name}`;
      if (!seatings.has(key)) seatings.set(key, new Seating(name, size));
      held.set(name, seatings.get(key)?.take());
    }
    return actual(connection, name);
  }

  intercept(easyrtc, 'roomJoin', (proceed, connection, name, ...rest) => {
    const app = connection.getApp();
    const part = seat(connection, name);
    const enter = () => proceed(connection, part, ...rest);
    if (app.isRoomSync(part)) enter();
    else easyrtc.events.emit('roomCreate', app, connection, part, null, enter);
  });

  intercept(easyrtc, 'msgTypeRoomJoin', (proceed, connection, asked, ...rest) => {
    // The reply lists the rooms asked for, so it has to be told of the parts that they became.
    const { generateRoomClientList } = connection;
    /** @type {(status: string, wanted: object, callback: Function) => void} */
    connection.generateRoomClientList = (status, wanted, callback) => {
      connection.generateRoomClientList = generateRoomClientList;
      generateRoomClientList(status, wanted && rename(connection, wanted), callback);
    };
    proceed(connection, asked, ...rest);
  });

  intercept(easyrtc, 'roomLeave', (proceed, connection, name, ...rest) => {
    const part = actual(connection, name);
    const held = seats.get(connection.socket);
    for (const [asked, each] of held ?? []) if (each.name === part && held?.delete(asked)) each.release();
    proceed(connection, part, ...rest);
  });

  /** @type {(connection: any, byRoom: object) => object} */
  const rename = (connection, byRoom) =>
    Object.fromEntries(Object.entries(byRoom).map(([name, value]) => [actual(connection, name), value]));
  intercept(easyrtc, 'msgTypeRoomLeave', (proceed, connection, asked, ...rest) =>
    proceed(connection, { ...asked, ...rename(connection, asked) }, ...rest),
  );
  intercept(easyrtc, 'msgTypeSetRoomApiField', (proceed, connection, change, ...rest) =>
    proceed(connection, { ...change, roomName: actual(connection, change.roomName) }, ...rest),
  );
  intercept(easyrtc, 'easyrtcMsg', (proceed, connection, message, ...rest) => {
    if (message?.targetRoom) message.targetRoom = actual(connection, message.targetRoom);
    proceed(connection, message, ...rest);
  });
}
