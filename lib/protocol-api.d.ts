/** The types of the protocol API, which public.d.ts exports. */
import type { Identity } from './public.js';

/** What travels between a client and the server: a send, a push or an ack. */
export interface WireMessage {
  /** The name of a Socket.IO event, or of the event that an ack answers. It is empty on a plain WebSocket. */
  event: string;
  /** All its arguments, with bytes as Buffers. A plain WebSocket has one: parsed JSON, other text or a Buffer. */
  args: any[];
  /** Its size, with any attachments and before compression. */
  bytes: number;
  /**
   * Answers a Socket.IO event that asks for an ack. The client answers with no arguments if the module has not done so
   * by the time that `receive` has finished, and any wait that took the message has gone on.
   */
  reply?(...args: unknown[]): void;
}

/** A message to send. A Buffer, an ArrayBuffer or a typed array goes as bytes. */
export type Outgoing = Pick<WireMessage, 'args'> & Partial<WireMessage>;

/** A message from one client to another, or to its room. */
export interface PeerMessage {
  kind: string;
  data?: any;
  /** Stands in for `data.stamp`, where the module carries the stamp in a payload of its own. */
  stamp?: string;
  /** Left out where the server does not tell. Calls and `avatars` need it. */
  from?: string;
  /** Left out for a message to the whole room. */
  to?: string;
}

/** What the first bytes of a `PeerMessage` show. A `to` that names another client is enough. */
export type Skimmed = Partial<Record<'kind' | 'from' | 'to' | 'stamp', string>>;

/** Who is in the room now, or who has come and gone. */
export type RoomChange = Partial<Record<'all' | 'added' | 'removed', string[]>>;

/** What a protocol's `join` may tell. */
export interface Entered {
  /** The ids of those in the room. The roster starts with them. */
  others?: string[];
  /** How many are in it, this client too, where the server gives a count and no ids. */
  size?: number;
  /** The room, if the server chose another. The wait for a promise is not timed. */
  room?: string | Promise<string>;
}

/** One client's connection, as a protocol module sees it. */
export interface Connection {
  /** What other clients call this one. It starts as the Socket.IO id or a new UUID; set it if the server gives one. */
  id: string;
  readonly room: string;
  /** The subprotocol that the server chose, or nothing. */
  readonly subprotocol: string;
  /** This client's row of `--users`, with `--credential` merged in. */
  readonly identity: Identity;
  /** For whatever the module needs to remember about this client. */
  readonly state: Record<string, any>;
  /** Sends a message, and returns it with its size. On a WebSocket, what is neither text nor bytes goes as JSON. */
  emit(message: Outgoing): WireMessage;
  /** Emits a Socket.IO event, and resolves to its ack. */
  ask(message: Outgoing): Promise<WireMessage>;
  /** Resolves to the next message that matches. During `login` and `join`, one that has just come counts too. */
  next(matches: (message: WireMessage) => unknown): Promise<WireMessage>;
  /** `emit` in short: one value on a WebSocket, and an event and its arguments on Socket.IO. */
  send(valueOrEvent: unknown, ...args: unknown[]): void;
  /** `ask` in short, which resolves to the ack's first argument. */
  request(event: string, ...args: unknown[]): Promise<any>;
  /** `next` in short, which resolves to the message's first argument. */
  waitFor(matches: (first: any, event: string, message: WireMessage) => unknown): Promise<any>;
  /** Makes a few ASCII bytes of a kind and its `data.stamp`, to be put anywhere in a payload. */
  packStamp(kind: string, stamp?: string): Buffer;
  /** Finds all that `packStamp` made in a payload, each ready for `deliver`. */
  findStamps(payload: string | ArrayBuffer | ArrayBufferView): Pick<PeerMessage, 'kind' | 'stamp'>[];
  /** Hands a peer's message to the scenario. One for another client, or this client's own echo, is only counted. */
  deliver(message: PeerMessage): void;
  /** Counts the message being read as a room update, and applies it to the roster. */
  updateRoom(change?: RoomChange): void;
  /** Ends this client with an error that the report counts under `code`. */
  fail(code: string, message: string): void;
  /** Puts a sentence in the report, once. */
  note(text: string): void;
}

/** What a protocol module may export. A scenario that needs a function which is left out is refused at the start. */
export interface Protocol {
  transport: 'websocket' | 'socket.io';
  /** Its name in reports. */
  title?: string;
  /** `roster`: `updateRoom` tells all who come and go, so rosters are checked. `acks`: sends resolve at an ack. */
  has?: ('roster' | 'acks')[];
  /** The kinds of message that the server may drop by design. Their loss is reported, and is no fault and no limit. */
  lossy?: string[];
  /** How the app's clients come back after `--restart-at`, if not as socket.io-client does. */
  reconnect?: Reconnect;
  /** WebSocket only: what is added to the path in `--url`. A function gives each client and room a path of its own. */
  path?: string | ((connection: Connection, room: string) => string);
  /** WebSocket only: gives the query string, from that of `--url`, `--query` and `--users`. */
  query?(connection: Connection, given: Record<string, string>, room: string): Record<string, string>;
  /** WebSocket only: the subprotocols to offer, ahead of any in a `Sec-WebSocket-Protocol` header. */
  subprotocols?: string[];
  /** Runs once the connection is open, and resolves when the server has let the client in. */
  login?(connection: Connection): Promise<any> | void;
  /** Resolves when the client is in the room. */
  join?(connection: Connection, room: string): Promise<Entered | void> | Entered | void;
  /** Where the server acknowledges a message, these two resolve at that. */
  broadcast?(connection: Connection, kind: string, data: any): Promise<any> | void;
  sendTo?(connection: Connection, id: string, kind: string, data: any): Promise<any> | void;
  /** Reads each message that the server pushes. `first` is `message.args[0]`, and `event` is `message.event`. */
  receive?(connection: Connection, first: any, event: string, message: WireMessage): void;
  /** Saves decoding: tells what a message is from its first 256 bytes, or gives nothing to have it read whole. */
  skim?(head: string): Skimmed | 'roomUpdate' | undefined;
  /** With `silenceMs`, a client that has heard nothing for that long hangs up. */
  heartbeat?: { everyMs: number; silenceMs?: number; send(connection: Connection): void };
  /** What the report says about each code of `fail`. */
  hints?: { codes: string[]; side: 'server' | 'tester' | 'network' | 'setup'; hint: string }[];
  /** What `diagnose` suggests when the server runs out of CPU while it relays messages. */
  advice?: string;
}

/** How a client comes back after a restart. The pause doubles with each attempt, up to the most. */
export interface Reconnect {
  firstMs?: number;
  mostMs?: number;
  /** The share by which each pause varies, up or down. */
  jitter?: number;
  /** On Socket.IO: the app reconnects even after the server has disconnected or refused it on purpose. */
  always?: boolean;
}
