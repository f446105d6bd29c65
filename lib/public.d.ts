/** The types of everything that signalbench promises to keep: its functions, results and scenario API. */

export type * from './protocol-api.js';

/** The command line's flags by name, as `'room-size'` or `roomSize`. An array is a list. */
export type Options = Record<string, unknown>;

export interface Hooks {
  /** Ends the run early. What was measured is still stored and reported. */
  signal?: AbortSignal;
}

/** Runs the trials, writes its folder and resolves to its summary. Bad options reject with a `UsageError`. */
export function run(options?: Options, hooks?: Hooks): Promise<Summary>;
/** Finds the most clients that meet the thresholds. */
export function capacity(options?: Options, hooks?: Hooks): Promise<Summary>;
/** Finds the capacity, profiles the first count that fails, and tries the tweak that the profile calls for. */
export function diagnose(options?: Options, hooks?: Hooks): Promise<Summary>;
/** Says what `n` clients would need, from trials of at most `maxConnections`. */
export function forecast(options?: Options, hooks?: Hooks): Promise<Summary>;
/** Rebuilds the reports of a stored run. */
export function report(folder: string, options?: Options): Promise<Summary>;
/** Compares stored runs. The first is the baseline. */
export function compare(folders: string[], options?: Options): Promise<Summary>;

/** What one trial was asked to do. What does not apply is null. */
export interface Params {
  scenario: string;
  connections: number;
  concurrency: number | null;
  rate: number | null;
  roomSize: number | null;
  durationMs: number | null;
  /** With these, `connections` is the peak and `durationMs` the length of all. */
  stages: [durationMs: number, clients: number][] | null;
  transport: string;
  ack: string;
  client: string;
  /** Which bundled server, or the label of a `--server-cmd`. */
  server: string | null;
  tweak: string | null;
  messageRate: number | null;
  /** One size, or the least and the most. */
  payloadBytes: number | [number, number] | null;
  mesh: boolean;
  stayMs: number | null;
  channel: string | null;
  streams: number | null;
  chunkBytes: number | null;
  direction: string | null;
  transferBytes: number | null;
  latencyMs: number | null;
  jitterMs: number | null;
  loss: number | null;
  bandwidthBytesPerSecond: number | null;
  /** These two are shares, from 0 to 1. */
  senders: number | null;
  impaired: number | null;
  restartAtMs: number | null;
  rooms: string | null;
}

export type Status = 'complete' | 'interrupted' | 'failed';
export type Latency = Record<'count' | 'min' | 'mean' | 'p50' | 'p95' | 'p99' | 'max', number>;
export type Range = Record<'min' | 'mean' | 'max', number>;

/** One end's use of its machine during the trial. docs/results.md explains each field. */
export interface Resources {
  cpuSeconds: number | null;
  peakRssBytes: number | null;
  cpuPercent: Range | null;
  rssBytes: Range | null;
  loopDelayMs: Range | null;
  bytesRead: number | null;
  bytesWritten: number | null;
  bytesReadPerSecond: Range | null;
  bytesWrittenPerSecond: Range | null;
}

export interface ServerProcess {
  pid: number;
  cpuSeconds: number;
  peakRssBytes: number;
}

export interface TrialSummary {
  trial: number;
  variant: string;
  status: Status;
  /** In a search, what the trial is for if it is not a step of it. */
  role: 'profile' | 'margin' | 'hold' | 'experiment' | 'pace' | 'growth' | null;
  /** Why a failed trial stopped. */
  failure: string | null;
  params: Params;
  /** `compression` is the WebSocket extension that was agreed, null for none, and absent if no WebSocket was tried. */
  target: {
    url: string;
    socketIo: number | null;
    transport: string | null;
    compression?: string | null;
  } | null;
  /** The run's choice. Under `batched`, the `delivery` timer of a heavy trial holds a sample of the deliveries. */
  reading: 'prompt' | 'batched';
  durationMs: number | null;
  clients: Record<'asked' | 'joined' | 'failed' | 'dropped' | 'peakOnline', number> & {
    peakInFlight: number | null;
  };
  errorRate: number | null;
  rates: Record<'joins' | 'messages' | 'deliveries', { asked: number | null; achieved: number | null }>;
  latencyMs: Record<string, Latency | null>;
  /** The client count from which the roundtrip stayed above 500 ms. */
  slowFromClients: number | null;
  roomUpdates: { messages: number | null; bytes: number | null; exponent: number | null };
  growth: Record<'messages' | 'bytes' | 'cpu', number | null>;
  /**
   * The messages from other clients that the server sent out. `overheard` of them were for someone else, or the
   * sender's own echo.
   */
  relayed: { messages: number; overheard: number } | null;
  /**
   * What the clients received under each event's name, the most bytes first. `exponent` is the k in bytes = joins^k,
   * where it can be fitted. What has no name is under `(replies)`, `(binary)` or `(other)`.
   */
  events: { name: string; messages: number; bytes: number; exponent: number | null }[] | null;
  rosters: { checked: number; wrong: number; largestRoom: number } | null;
  /** Each expected delivery was delivered, lost or still queued at the end. `late` is part of `delivered`. */
  messages: Record<
    'expected' | 'delivered' | 'late' | 'lost' | 'queued' | 'duplicated' | 'reordered' | 'lossRate',
    number
  > | null;
  /** The kinds of message that the protocol lets the server drop. They are no part of `messages`. */
  lossy: Record<'expected' | 'delivered' | 'lossRate', number> | null;
  /** With `--impaired`: the slow clients, and all that was sent to or by them. Every other figure is of the rest. */
  impaired: {
    clients: number;
    /** How many of them the server cut off. */
    dropped: number;
    latencyMs: Record<string, Latency>;
    /** What is not delivered was dropped by the server, or still on its way at the end. */
    messages: Record<'expected' | 'delivered', number> | null;
  } | null;
  restart: Restart | null;
  /** With `--stage`, one for each. A join or a message counts in the stage in which it began. */
  stages: StageSummary[] | null;
  /** From polling to WebSocket, under `--transport=upgrade`. */
  upgrades: { succeeded: number; failed: number } | null;
  counters: Record<string, { count: number; perSecond: number | null }>;
  throughput: { bytesPerSecond: number | null; operationsPerSecond: number | null } | null;
  retention: {
    verdict: 'leak' | 'none' | 'unclear';
    bytesPerVisit: number | null;
    /** The smallest leak that this trial would have shown. */
    smallestBytesPerVisit: number | null;
    suspected: boolean | null;
    visits: number;
    basis: string | null;
    beforeBytes: number | null;
    peakBytes: number | null;
    afterBytes: number | null;
  } | null;
  /** With --profile. */
  diagnosis: Diagnosis | null;
  /** Null if signalbench did not start the server, or it said nothing worth quoting. */
  log: ServerLog | null;
  link: { datagrams: number; dropped: number; simulatedStalls: number } | null;
  server: Resources & {
    peakHeapBytes: number | null;
    peakPendingAcks: number | null;
    /** The most bytes that waited in the server to be sent to its clients. It needs the agent. */
    peakQueuedBytes: number | null;
    /** Each process that served the clients; null where the figures come from `--metrics-url`. */
    processes: ServerProcess[] | null;
  };
  generator: Resources & { limited: boolean; processes: number };
  errors: { stage: string; code: string; count: number; message: string; side: string; hint: string }[];
}

/** What followed `--restart-at`. The times run from the moment that the server was told to end. */
export interface Restart {
  /** Until the new server took connections. */
  downMs: number | null;
  /** Until everyone was back and the rosters were right; null if that never happened. */
  recoveryMs: number | null;
  /** The part of that which came after the last client had stopped pausing, and tried the new server. */
  stormMs: number | null;
  /** How many were cut off, and how many of those came back. */
  clients: number;
  returned: number;
  /** All tries to come back, and those that failed although the server was up. */
  attempts: number;
  failedWhenUp: number;
  /** How long the try that succeeded took. */
  rejoinMs: Latency | null;
}

export interface StageSummary extends Pick<TrialSummary, 'errorRate' | 'latencyMs'> {
  durationMs: number;
  /** How many should be online at its end. */
  clients: number;
  /** How many were. */
  online: number | null;
  messages: Omit<NonNullable<TrialSummary['messages']>, 'duplicated' | 'reordered'> | null;
  server: Pick<Resources, 'cpuPercent' | 'peakRssBytes'>;
}

export interface Comparison {
  metric: string;
  baseline: string;
  candidate: string;
  ratio: number | null;
  interval: [number, number] | null;
  verdict: 'better' | 'worse' | 'unclear';
}

export interface Capacity {
  variant: string;
  clients: number;
  /** A threshold's expression, or `server`, `generator`, `ceiling` or `interrupted`. */
  limitedBy: string;
  /** How long that many clients stayed, in the longest trial that they passed. */
  heldMs: number | null;
  /** In that trial: how fast they got in, and what each cost the server. */
  joinsPerSecond: number | null;
  cpuMsPerJoin: number | null;
  bytesPerClient: number | null;
}

export interface ThresholdResult {
  expression: string;
  variant: string;
  /** False when this fails the run. */
  passed: boolean;
  /** `unclear` when it passed and noise may hide a failure, or the run was aborted before there was an answer. */
  verdict: 'passed' | 'failed' | 'unclear';
  /** The worst trial's figure or, against a baseline, the mean of the trials. */
  value: number | null;
  /** For a threshold such as `server.cpuSeconds<baseline+20%`. */
  baseline: {
    name: string;
    value: number;
    limit: number;
    /** The 95% interval of `value`, given the noise on both sides. Null unless both have repeats. */
    interval: [number, number] | null;
    /** How many the baseline had, and how many the variant. */
    trials: [number, number];
  } | null;
}

/** Something that is wrong. docs/verdicts.md lists the ids of problems, causes and next steps. */
export interface Problem {
  id: string;
  /** A `limit` is what fails just above the capacity that a search found. */
  severity: 'failure' | 'limit' | 'warning';
  variant: string;
  /** The trial that shows it. */
  trial: number;
  text: string;
  /** Null when the run has no evidence for any. */
  cause: { id: string; side: 'server' | 'tester' | 'network' | 'setup'; evidence: string[] } | null;
}

export interface Estimate {
  low: number;
  mid: number;
  high: number;
}

/** Figures at `clients` are null where they were not measured, or lie beyond 25 times `testedUpTo`. */
export interface Forecast {
  clients: number;
  testedUpTo: number;
  /** In the server as it is run now. Null when the range allows both, or their traffic could not be tried. */
  fits: boolean | null;
  /** For steady traffic. */
  cpuCores: Estimate | null;
  rssBytes: Estimate | null;
  /** The count at which it gives out, and `cpu`, `memory`, `joins` or the cause of a count that failed. Null is out of reach. */
  limit: { low: number; mid: number; high: number | null; by: string | null } | null;
  /** Null unless more are needed and the load divides. */
  processes: Estimate | null;
  /** What the clients receive in steady traffic. */
  messagesPerSecond: number | null;
  bytesPerSecond: number | null;
  /** In all, until everyone is in. */
  joining: {
    cpuSeconds: Estimate | null;
    messages: number | null;
    bytes: number | null;
    roomUpdates: number | null;
  };
  /** What grows faster than the clients. A function's shares are of the server's CPU in that period, and an event's of the bytes. */
  superlinear: {
    kind: 'function' | 'event';
    period: 'joining' | 'steady';
    name: string;
    file: string | null;
    line: number | null;
    event: string | null;
    exponent: number;
    shareToday: number;
    shareAtTarget: number;
  }[];
  /** What the lower counts predicted for `testedUpTo`, and what was measured there. */
  checks: {
    figure: `${'joining' | 'steady'}.${'messages' | 'bytes' | 'cpu'}` | 'memory';
    predicted: number;
    measured: number;
    passed: boolean;
  }[];
}

export interface Summary {
  formatVersion: number;
  status: Status;
  /** The one sentence that every report opens with. `passed` is whether a run with this result exits 0. */
  verdict: { passed: boolean; text: string };
  /** The gravest first. It is empty when nothing is wrong. */
  problems: Problem[];
  /** The one next step. `args` are the words that follow `signalbench`, or null if the step is no command. */
  next: { id: string; text: string; args: string[] | null };
  /** What a search tried in order to find a cause. `isYes` is null if it could not tell, and `trials` are the numbers of its trials. */
  experiments: { id: string; question: string; answer: string; isYes: boolean | null; trials: number[] }[];
  /** Set when `--abort-on-fail` ended the run: `atMs` into that trial or, where that is null, after it. */
  aborted: { expression: string; variant: string; trial: number; atMs: number | null } | null;
  command: string;
  trials: TrialSummary[];
  comparisons: Comparison[];
  /** From `compare` of three or more runs of one plan: each figure that got worse, and the folder of the run at which it did. */
  trend: {
    changes: (Record<'metric' | 'run' | 'variant', string> &
      Record<'before' | 'after', number> &
      Record<'isSure' | 'isGradual', boolean> & { mendedAt: string | null })[];
  } | null;
  recommendation: { variant: string | null; text: string } | null;
  thresholds: ThresholdResult[];
  /** The first variant's. */
  capacity: Capacity | null;
  capacities: Capacity[];
  /** Null, with the problem `no-forecast`, when `forecast` withholds it. `diagnose` gives one where it found no limit. */
  forecast: Forecast | null;
  findings: string[];
  warnings: string[];
}

/** One row of the `--users` file. */
export interface Identity {
  username?: string;
  credential?: Record<string, string>;
  headers?: Record<string, string>;
  auth?: Record<string, string>;
  query?: Record<string, string>;
}

/** A message from an EasyRTC server. */
export interface Message {
  msgType: string;
  msgData?: any;
  senderEasyrtcid?: string;
  targetRoom?: string;
}

export type Recipient = { targetEasyrtcid: string } | { targetRoom: string };

/** One connection to the server. Whatever waits rejects at `--timeout`, or when the connection ends. */
export interface Client {
  /** What the server calls this client once it has logged in; on EasyRTC, its easyrtcid. */
  readonly id: string;
  /** The room that the server last put this client in. */
  readonly room: string;
  /** Whether `broadcast` and `sendTo` wait for the server's ack. Otherwise they resolve once the message is written. */
  readonly hasAcks: boolean;
  /** The bare Socket.IO socket. Reading it starts the connection. */
  readonly socket: import('socket.io-client').Socket;
  connect(): Promise<void>;
  /** Logs in. With a null room an EasyRTC server chooses one, and on other protocols the client is in none yet. */
  login(room: string | null): Promise<void>;
  /** Joins a room after the login, and resolves to the ids of the others in it. */
  join(room: string): Promise<string[]>;
  leave(room: string): Promise<void>;
  /** Sends to the others in this client's room, on any protocol. Resolves at the server's ack, if it gives one. */
  broadcast(kind: string, data: unknown): Promise<unknown>;
  /** Sends to one peer, on any protocol. The kinds `offer`, `answer`, `candidate` and `hangup` are a call's signals. */
  sendTo(id: string, kind: string, data?: unknown): Promise<unknown>;
  /** Listens for what peers send with `broadcast` and `sendTo`. Returns a function that stops listening. */
  onMessage(kind: string, listener: (data: any, from: string) => void): () => void;
  /** Hears only the `stamp` of such data, as in `onStamp('chat', user.received)`. It is cheapest with `stamp` as the first field. */
  onStamp(kind: string, listener: (stamp: string) => void): void;
  /** Waits for the next such message that matches, and resolves to its data. */
  waitForMessage(
    kind: string,
    matches?: (data: any, from: string) => boolean,
    timeoutMs?: number,
  ): Promise<any>;
  /** Sends an `easyrtcMsg`, and resolves at the server's ack. */
  send(msgType: string, msgData: unknown, to: Recipient): Promise<Message>;
  /** Sends an `easyrtcCmd`, and resolves to the server's reply. */
  command(msgType: string, msgData?: unknown, to?: Recipient): Promise<Message>;
  /** Listens for EasyRTC pushes of one type. Returns a function that stops listening. */
  on(msgType: string, listener: (message: Message) => void): () => void;
  /** Waits for the next EasyRTC push of one type that matches. */
  waitFor(msgType: string, matches?: (message: Message) => boolean, timeoutMs?: number): Promise<Message>;
  /** Emits any Socket.IO event, and resolves to its ack. */
  request(event: string, ...args: unknown[]): Promise<any>;
  /** Waits for the next Socket.IO event of that name whose first argument matches. */
  waitForEvent(event: string, matches?: (payload: any) => boolean, timeoutMs?: number): Promise<any>;
  /** Leaves on purpose, which is not counted as a drop. */
  close(): void;
  /** Drops the connection with no goodbye, as a fault in the network does. It is not counted as a drop. */
  cut(): void;
  /** Whether the server keeps this client's session for it after a cut. */
  readonly isRecoverable: boolean;
  /** After `cut` and `rejoin`: whether the server restored the session, or null if it keeps none. */
  readonly recovered: boolean | null;
}

/** A connection over `--channel` to a far end that echoes, swallows or produces bytes. */
export interface Channel {
  /** Opens a stream, and gives a function that sends a payload on it and resolves when it is back intact. */
  openEcho(): Promise<(payload: string) => Promise<void>>;
  /** Moves `--bytes` in `--direction`, or goes on until the signal. `onBytes` hears what the receiver counted. */
  transfer(onBytes: (bytes: number) => void): Promise<void>;
}

/** One simulated user. Times are those of `performance.now()`. */
export interface User {
  readonly index: number;
  readonly identity: Identity;
  readonly params: Params;
  /** The room that the plan gives this user, or null for the server's default. */
  readonly room: string | null;
  /** Whether this user is one of `--senders`. For the others, `pace` only waits. */
  readonly isSender: boolean;
  /** Whether this user is one of `--impaired`, whose readings are reported apart. */
  readonly isImpaired: boolean;
  /** Whether `members` changes while the users act, as under `--stage`, `--stay` and `--restart-at`. */
  readonly doOthersComeAndGo: boolean;
  readonly client: Client;
  /** Everyone in this client's room, this user too, by index: as of the last barrier or, under `--stage`, as of now. */
  readonly members: readonly { index: number; id: string }[];
  /** Aborts when `--duration` is over, the run is stopped or this client leaves or is dropped. */
  readonly signal: AbortSignal;
  /** A number in [0, 1) that follows from `--seed` and the index. */
  random(): number;
  /** Text of the size that `--payload` asks for. */
  payload(): string;
  /** Records one reading of a timer, in milliseconds. One that took a `peer` of `--impaired` is reported apart. */
  time(name: string, ms: number, peer?: string): void;
  count(name: string, amount?: number): void;
  /** Counts an error against this user, who carries on. An error about a `peer` who has left as planned is none. */
  fail(error: unknown, peer?: string): void;
  /** Notes that an exchange with a peer went through. With the timeouts in `fail`, it shows which pairs never connect. */
  reached(peer: string): void;
  /** Resolves after that long, or as soon as the signal aborts. */
  sleep(ms: number): Promise<void>;
  /** Waits until every user still running, on every worker, is at a barrier. Not under `--stage`. */
  barrier(): Promise<void>;
  /**
   * Calls `action` at `--message-rate` until the signal aborts, without waiting for earlier calls, and with no
   * rate one after another. Rejections are counted as errors.
   */
  pace(action: (plannedAt: number) => unknown): Promise<void>;
  /**
   * A mark to put in a message that this many clients should receive. A protocol with lossy kinds needs the `kind`.
   * It is empty for a kind that, in the rehearsal, arrived only without one.
   */
  stamp(plannedAt: number, receivers: number, kind?: string): string;
  /** Counts the delivery of a stamped message, with its latency, duplicates and reordering. */
  received(stamp: string): void;
  /**
   * Closes the client, and logs in again on a new one. Resolves to the roundtrip. After `client.cut()` the new one
   * keeps the cookies, the grant and the session of the old. Otherwise it is a new visit.
   */
  rejoin(): Promise<number>;
  /** Once the updates have drained: since when the roster has been right, or null. Needs `keepRosters`. */
  rosterRightSince(): Promise<number | null>;
  /** Connects over `--channel`, once. */
  channel(): Promise<Channel>;
}

/** A timer or counter of a scenario's. A bare name is short for one with the usual role. */
export interface MetricDeclaration {
  name: string;
  /**
   * For a timer: `main`, the usual role, is what the scenario is about, and `capacity` holds its p95 under 500 ms
   * by default. `detail` is reported and compared, with no default limit. `part` is only reported.
   * For a counter: `flow`, the usual role, is charted and shown in the progress line, and `hidden` is not.
   */
  role?: 'main' | 'detail' | 'part' | 'flow' | 'hidden';
  /** A counter of `bytes` is shown in kB and MB. */
  unit?: 'ms' | 'count' | 'bytes';
  /** A timer's sentence in the findings, with `{count}`, `{min}`, `{mean}`, `{p50}`, `{p95}`, `{p99}` or `{max}` in it. */
  says?: string;
}

/** What a client connects with, on top of the flags and its identity. Every value is kept out of the outputs. */
export interface Grant {
  headers?: Record<string, string>;
  auth?: Record<string, unknown>;
  query?: Record<string, string>;
  credential?: Record<string, unknown>;
}

/** Someone who has yet to connect. */
export interface Visitor {
  /** The user's index, or -1 for the probe. */
  readonly index: number;
  /** Its row of `--users`, with `--credential` merged in. */
  readonly identity: Identity;
  /** The room that the plan gives it, or null for the server's default. */
  readonly room: string | null;
  /** The server's origin. */
  readonly url: string;
  /**
   * Asks for a path on the server, or a whole URL, with this client's cookies, certificate and proxy. The cookies
   * that come back are kept for its socket. It follows no redirect, and rejects at a status of 400 or more.
   */
  request(
    target: string,
    options?: {
      /** POST when there is something to send, and otherwise GET. */
      method?: string;
      headers?: Record<string, string>;
      form?: Record<string, string>;
      json?: unknown;
      body?: string;
    },
  ): Promise<{ status: number; headers: Record<string, string | string[] | undefined>; text: string }>;
}

/** A push, or the ack of an event. In `args`, a type such as `String` stands for any such value, and more fields may come. */
export interface Expectation {
  event?: string;
  answerTo?: string;
  args: unknown[];
}

/** What a scenario module may export. */
export interface Scenario {
  /** Runs before a client connects, under the login's deadline. It is timed as `beforeConnect`, not in the roundtrip. */
  beforeConnect?(visitor: Visitor): Grant | void | Promise<Grant | void>;
  /** Runs for each user once all have joined or, under `--stage`, as soon as that user has. */
  default?(user: User): unknown;
  /** Replaces the protocol's login. It holds one of the `-c` places, and is timed as the roundtrip. */
  login?(user: User): unknown;
  /** Runs for two users in a room of their own, before any load. Each kind of message that it stamps must arrive. */
  rehearse?(user: User): unknown;
  /** What either of those two must receive, on a protocol of your own. The first that does not come ends the run. */
  expects?: Expectation[];
  /** Kinds that only some users may be allowed to send or get. Those that pass one way in the rehearsal are only timed. */
  oneWay?: string[];
  /** Sentences for the report. */
  notes?: string[];
  description?: string;
  /** Defaults for flags, by their names. */
  defaults?: Options;
  /** What the protocol must have: `rooms`, `roster`, `broadcast`, `direct`, `presence` or `acks`. */
  needs?: string[];
  /** The names that `--credential` or `--users` must give. Without one, the run is refused. */
  credentials?: string[];
  /** Thresholds may use these, and the report treats each according to its role. */
  timers?: (string | MetricDeclaration)[];
  counters?: (string | MetricDeclaration)[];
  /** The users act in step, with `barrier()`, so `--stage` and `--stay` are refused at the start. */
  inStep?: boolean;
  /** It times nothing but stamps and the replies that it awaits, so under heavy traffic its clients may read in batches. */
  mayBatch?: boolean;
  /** Every client keeps a roster, not only a sample. */
  keepRosters?: boolean;
  /** Report the server's growth in memory for each count of `visits`. */
  watchMemory?: boolean;
}

/** What a tweak is called with, before the server listens. */
export interface TweakContext {
  easyrtc: any;
  io: any;
  options?: Record<string, any>;
}

/**
 * Whose work something is: the user's own code, sending to many clients, EasyRTC's relaying, or any other library's.
 * In a bundle without a source map, the user's code and the libraries are both `unmapped`.
 */
export type Owner = 'own' | 'fan-out' | 'relay' | 'library' | 'unmapped';

export interface ChargedFunction {
  name: string;
  file: string | null;
  /** Where the function starts. */
  line: number | null;
  /** Of the kind of time that is the cause, or of the memory that stays. It includes the libraries that it calls. */
  share: number;
  owner: Owner;
  /** The event that set off most of its time. Null for a timer's work, and for the functions of a leak. */
  event: string | null;
  /** The user's functions that led to it, nearest first. `line` is that of the call where it is known, or else their first. */
  callers: { name: string; file: string | null; line: number | null }[];
  /** The library function that takes the largest part of its time, and the line in `file` that calls it. */
  call: { name: string; line: number } | null;
}

/** Why a profiled server was slow. */
export interface Diagnosis {
  cause: 'cpu' | 'gc' | 'blocking' | 'waiting' | 'none';
  /** Whose cost it is; null for `waiting` and `none`. */
  owner: Owner | null;
  owners: Record<Owner, number>;
  /** Largest first. With no other cause, those of a leak. */
  functions: ChargedFunction[];
  /** Means for each Socket.IO event. */
  events: { name: string; count: number; cpuMs: number; replyMs: number | null }[];
  /** The busy part of the trial, or else all of it, and the shares of that time. */
  time: { durationMs: number; cpu: number; gc: number; blocked: number; starved: number; longestMs: number };
  /** The event or timer that was late, with null for replies that never came. */
  late: { name: string; ms: number | null } | null;
  /** The cores that the process's other threads used, if they worked while the event loop had time to spare. */
  threadCores: number | null;
  /** When a leak is suspected, the functions whose allocations stay. */
  leak: (ChargedFunction & { bytes: number })[];
  /** When a leak is suspected, what holds the memory, largest first. Null if nothing looked for it. */
  holders: Holder[] | null;
}

export interface Holder {
  kind: 'listener' | 'timer' | 'map' | 'set' | 'array' | 'object';
  /** The variable or property of the emitter or the collection. For a timer, `setInterval` or `setTimeout`. */
  name: string;
  /** A listener's event; null if its function listens to several. */
  event: string | null;
  /** The line that adds to it; null if none of yours was found. */
  file: string | null;
  line: number | null;
  /** Other lines that add to something of that name. */
  alsoAt: { file: string; line: number }[];
  /** How many listeners, timers or entries it gained, their memory, and its share of all that stayed. */
  entries: number;
  bytes: number;
  share: number;
}

export interface LogLine {
  /** Scrubbed and cut to 200 characters, with # for ids and for the numbers that vary. */
  text: string;
  count: number;
  /** The log was long, so the count comes from a sample. */
  isEstimate: boolean;
}

export interface ServerLog {
  /** Up to five from the server's whole life. One that came only before the first client is not `isUnderLoad`. */
  warnings: (LogLine & { isUnderLoad: boolean })[];
  /** The five commonest other lines under load, or since the failures began if `isSinceFailures`. */
  lines: LogLine[];
  isSinceFailures: boolean;
}
