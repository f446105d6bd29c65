/** The types of the protocol API, which public.d.ts exports. */
import type { Identity } from './public.js';

/** A message from one client to another, or to its room. */
export interface PeerMessage {
  kind: string;
  data?: any;
  from: string;
  /** Left out for a message to the whole room. */
  to?: string;
}

/** What the first bytes of a `PeerMessage` show. A `to` that names another client is enough. */
export type Skimmed = Partial<Record<'kind' | 'from' | 'to' | 'stamp', string>>;

/** Who is in the room now, or who has come and gone. */
export type RoomChange = Partial<Record<'all' | 'added' | 'removed', string[]>>;

/** What a protocol's `join` may tell. */
export interface Entered {
  /** The ids of those in the room. */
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
  /** This client's row of `--users`, with `--credential` merged in. */
  readonly identity: Identity;
  /** For whatever the module needs to remember about this client. */
  readonly state: Record<string, any>;
  /** On a WebSocket, sends text or bytes as they are and anything else as JSON. On Socket.IO, emits an event. */
  send(messageOrEvent: unknown, ...args: unknown[]): void;
  /** Emits a Socket.IO event, and resolves to its ack. */
  request(event: string, ...args: unknown[]): Promise<any>;
  /** Resolves to the next message that matches. During `login` and `join`, one that has just come counts too. */
  waitFor(matches: (message: any, event: string) => unknown): Promise<any>;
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
  /** WebSocket only: what is added to the path in `--url`. */
  path?: string;
  /** WebSocket only: gives the query string, from that of `--url`, `--query` and `--users`. */
  query?(connection: Connection, given: Record<string, string>): Record<string, string>;
  /** Runs once the connection is open, and resolves when the server has let the client in. */
  login?(connection: Connection): Promise<any> | void;
  /** Resolves when the client is in the room. */
  join?(connection: Connection, room: string): Promise<Entered | void> | Entered | void;
  /** Where the server acknowledges a message, these two resolve at that. */
  broadcast?(connection: Connection, kind: string, data: any): Promise<any> | void;
  sendTo?(connection: Connection, id: string, kind: string, data: any): Promise<any> | void;
  /** Reads each message: parsed JSON, other text or a Buffer; on Socket.IO, an event's first argument and its name. */
  receive?(connection: Connection, message: any, event: string): void;
  /** Saves decoding: tells what a message is from its first 256 bytes, or gives nothing to have it read whole. */
  skim?(head: string): Skimmed | 'roomUpdate' | undefined;
  /** With `silenceMs`, a client that has heard nothing for that long hangs up. */
  heartbeat?: { everyMs: number; silenceMs?: number; send(connection: Connection): void };
  /** What the report says about each code of `fail`. */
  hints?: { codes: string[]; side: 'server' | 'tester' | 'network' | 'setup'; hint: string }[];
  /** What `diagnose` suggests when the server runs out of CPU while it relays messages. */
  advice?: string;
}
