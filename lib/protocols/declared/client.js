/** The client of a declared protocol, on either transport: it calls the module's functions and does the counting. */
import { randomUUID } from 'node:crypto';
import { Failure, describeException } from '../../base/errors.js';
import { tell } from '../client.js';
import { Connection } from './connection.js';
import { Roster } from './roster.js';
import { isStamp } from './stamps.js';
import { Unclaimed } from './unclaimed.js';

/** @typedef {import('../client.js').Client} Client */
/** @typedef {import('../../public.js').PeerMessage} PeerMessage */
/** @typedef {import('../../public.js').WireMessage} WireMessage */
/** @typedef {(message: WireMessage) => unknown} Matcher */

/** A module's `skim` sees this much of the start of a message. */
const HEAD_BYTES = 256;
/** So many messages are kept during a login or a join, for a wait that begins after its message has come. */
const MOST_KEPT = 64;

/**
 * @template {new (...args: any[]) => Client} Transport
 * @param {Transport} Base
 * @param {import('../../public.js').Protocol} module
 * @param {string} path the module's, for its exceptions
 */
export function speaking(Base, module, path) {
  const has = module.has ?? [];
  const ownCodes = (module.hints ?? []).flatMap(({ codes }) => codes);

  return class extends Base {
    connection = new Connection(this, ownCodes);
    defaultRoom = 'default';
    hasAcks = has.includes('acks');
    /** @type {Roster | null} */
    roster = null;
    /** @type {WireMessage[] | null} null once the client is in */
    #kept = [];
    /** @type {(() => void)[] | null} the messages that wait until the module has dealt with an answer */
    #behind = null;
    #stage = 'auth';
    #hasDialled = false;
    /** @type {Set<Matcher> | null} */
    #waits = null;
    /** @type {Map<string, Set<import('../client.js').MessageListener>> | null} */
    #listeners = null;
    /** @type {Map<string, ((stamp: string) => void)[]> | null} */
    #stampListeners = null;
    /** The size of the message that is being read. */
    #bytes = 0;
    /** Whether the module has made any use of that message. */
    #isClaimed = false;
    #unclaimed = Unclaimed.of(this.config.traffic);
    /** @type {ReturnType<Unclaimed['trace']>} waits for what the module makes of the scenario's last message */
    #trace = null;
    /** How many messages the module has sent. */
    #sends = 0;
    /** @type {NodeJS.Timeout | undefined} */
    #heart;

    get isEntering() {
      return this.#kept !== null;
    }

    /** The room for the URL, which is needed before any join. */
    get roomAhead() {
      return this.plannedRoom ?? this.defaultRoom;
    }

    keepRoster() {
      if (has.includes('roster')) this.roster = new Roster(this);
    }

    async connect() {
      this.#hasDialled = true;
      await super.connect();
      if (module.heartbeat && !this.ended)
        this.#heart ??= setInterval(this.#beat, module.heartbeat.everyMs).unref();
    }

    #beat = () => {
      const { send, silenceMs = Infinity } = /** @type {NonNullable<typeof module.heartbeat>} */ (
        module.heartbeat
      );
      if (performance.now() - this.wire.heardAt <= silenceMs) return tell(send, this.connection);
      this.lose(new Failure('stay', 'PING_TIMEOUT', `the server sent nothing for ${silenceMs / 1000} s`));
    };

    hangUp() {
      clearInterval(this.#heart);
      super.hangUp();
    }

    /** @param {string | null} room */
    async login(room) {
      if (!this.#hasDialled) this.plannedRoom = room ?? this.plannedRoom;
      await this.connect();
      this.id ||= this.connectionId || randomUUID();
      await this.#step('auth', () => module.login?.(this.connection));
      this.loggedInAt = room === null ? performance.now() : (await this.#enter(room)).at;
      this.#kept = null;
    }

    /** @param {string} room */
    async join(room) {
      this.#kept = [];
      const { at, others } = await this.#enter(room);
      this.joinedAt ??= at;
      this.#kept = null;
      return others;
    }

    /** @param {string} asked without rooms on the server, this is only the group whose members know of each other */
    async #enter(asked) {
      if (typeof module.path === 'function' && asked !== this.roomAhead)
        throw new TypeError(
          `this client has connected to the path of the room ${this.roomAhead}, so it cannot join ${asked}; name the room in login()`,
        );
      const entered = await this.#step('roomJoin', () => module.join?.(this.connection, asked));
      const at = performance.now();
      const others = entered?.others?.map(String).filter((id) => id !== this.id);
      if (others) this.roster?.begin(others);
      this.roomSizeMet = Number.isInteger(entered?.size)
        ? Number(entered?.size)
        : others
          ? others.length + 1
          : null;
      const room = entered?.room && (await this.#step('roomJoin', () => entered.room));
      this.room = String(room || asked).slice(0, 100);
      return { at, others: others ?? [] };
    }

    /**
     * Runs one of the module's functions under the deadline.
     * @template T
     * @param {string} stage
     * @param {() => T} run
     * @returns {Promise<Awaited<T>>}
     */
    #step(stage, run) {
      this.#stage = stage;
      return this.wait(stage, (resolve, reject) => {
        (async () => resolve(await run()))().catch((error) => reject(this.blame(error)));
        return () => {};
      });
    }

    /** @param {unknown} error */
    blame(error) {
      if (error instanceof Failure) return error;
      return new Failure('scenario', 'EXCEPTION', `the protocol threw: ${describeException(error, path)}`);
    }

    /** @type {Client['broadcast']} */
    async broadcast(kind, data) {
      if (!module.broadcast) return super.broadcast(kind, data);
      if (!this.room) throw new TypeError('broadcast() needs a room; join one first');
      this.#trace = this.#unclaimed.trace(this, kind, data);
      return module.broadcast(this.connection, kind, data);
    }

    /** @type {Client['sendTo']} */
    async sendTo(id, kind, data) {
      if (!module.sendTo) return super.sendTo(id, kind, data);
      const before = this.#sends;
      this.#trace = this.#unclaimed.trace(this, kind, data, id);
      const answer = module.sendTo(this.connection, id, kind, data);
      // A module may have nothing to tell the server, as of a hangup.
      if (!this.hasAcks || this.#sends === before) return answer;
      const reply = await answer;
      this.config.traffic.acknowledged++;
      return reply;
    }

    /** @param {import('../../public.js').Outgoing} message */
    noteSend(message) {
      if (!Array.isArray(message?.args))
        throw new TypeError('emit() and ask() take one message, as { event, args }, where args is a list');
      this.#sends++;
      this.#trace?.(message.args);
      this.#trace = null;
      return message;
    }

    /** @param {string} kind */
    listensFor(kind) {
      return Boolean(this.#stampListeners?.has(kind) || this.#listeners?.get(kind)?.size);
    }

    /** @type {Client['onMessage']} */
    onMessage(kind, listener) {
      const listeners = (this.#listeners ??= new Map()).get(kind) ?? new Set();
      this.#listeners.set(kind, listeners.add(listener));
      return () => void listeners.delete(listener);
    }

    /** @type {Client['onStamp']} */
    onStamp(kind, listener) {
      (this.#stampListeners ??= new Map()).set(kind, [...(this.#stampListeners.get(kind) ?? []), listener]);
    }

    /**
     * In a browser, the code that awaits an answer runs before the next message is read. Here several may come in one
     * piece, and a list of members in the answer would then undo the updates that followed it.
     */
    noteAnswer() {
      if (!this.roster || !this.isEntering || this.#behind) return;
      this.#behind = [];
      setImmediate(() => this.#catchUp());
    }

    #catchUp() {
      const behind = this.#behind ?? [];
      this.#behind = null;
      for (const read of behind) read();
    }

    /** @type {Client['lose']} */
    lose(failure) {
      // The server may have said why.
      while (this.#behind) this.#catchUp();
      super.lose(failure);
    }

    /** @param {Matcher} matches */
    async next(matches) {
      const at = this.#kept?.findIndex((each) => matches(each)) ?? -1;
      if (at >= 0) return this.#kept?.splice(at, 1)[0];
      return this.wait(this.isEntering ? this.#stage : 'message', (resolve, reject) => {
        /** @type {Matcher} */
        const offer = (message) => {
          try {
            if (!matches(message)) return false;
            this.noteAnswer();
            resolve(message);
          } catch (error) {
            reject(error);
          }
          return true;
        };
        (this.#waits ??= new Set()).add(offer);
        return () => this.#waits?.delete(offer);
      });
    }

    /**
     * Deals with a message by its first bytes, if nobody needs the rest.
     * @param {Buffer} buffer
     * @param {number} start
     * @param {number} end
     * @param {number} bytes
     */
    skim(buffer, start, end, bytes) {
      if (!module.skim || !this.config.isFast || this.isEntering || this.#behind || this.#waits?.size)
        return false;
      /** @type {ReturnType<typeof module.skim>} */
      let seen;
      const head = buffer.toString('utf8', start, Math.min(end, start + HEAD_BYTES));
      tell(() => (seen = module.skim?.(head)));
      if (!seen) return false;
      if (seen === 'roomUpdate') {
        this.#bytes = bytes;
        if (!this.roster) this.countUpdate();
        return !this.roster;
      }
      const { kind, stamp } = /** @type {import('../../public.js').Skimmed} */ (seen);
      if (!this.#isOverheard(seen)) {
        const isRead = this.#listeners?.get(String(kind))?.size;
        if (kind === undefined || isRead || (stamp === undefined && this.#stampListeners?.has(kind)))
          return false;
      }
      this.#isClaimed = false;
      this.deliver(/** @type {PeerMessage} */ (seen));
      if (!this.#isClaimed && this.#unclaimed.isInDoubt)
        this.#unclaimed.examine(this, { event: '', args: [buffer.toString('utf8', start, end)], bytes });
      return true;
    }

    /**
     * @param {WireMessage} message
     * @returns {unknown} what the module's `receive` does, which may be a promise
     */
    receive(message) {
      if (this.ended) return;
      if (this.#behind) return new Promise((done) => this.#behind?.push(() => done(this.receive(message))));
      this.#bytes = message.bytes;
      this.#isClaimed = false;
      let reading;
      tell(() => (reading = module.receive?.(this.connection, message.args[0], message.event, message)));
      for (const offer of this.#waits ?? []) if (offer(message)) return reading;
      if (this.#kept && this.#kept.push(message) > MOST_KEPT) this.#kept.shift();
      if (!this.#isClaimed && this.#unclaimed.isInDoubt) this.#unclaimed.examine(this, message);
      return reading;
    }

    /** @param {{ from?: string, to?: string }} message */
    #isOverheard({ from, to }) {
      return to == null ? String(from) === this.id : String(to) !== this.id;
    }

    /** @param {PeerMessage} message */
    deliver(message) {
      const { traffic } = this.config;
      traffic.pushes++;
      if (this.#isOverheard(message)) return void traffic.overheard++;
      const { kind, data, from = '' } = message;
      const stamp = data?.stamp ?? message.stamp;
      const stampListeners = this.#stampListeners?.get(kind);
      if (this.listensFor(kind) && this.#unclaimed.noteDelivery(kind, stamp, Boolean(stampListeners)))
        this.#isClaimed = true;
      for (const listener of stampListeners ?? []) tell(listener, stamp);
      for (const listener of this.#listeners?.get(kind) ?? [])
        tell(listener, data === undefined && isStamp(stamp) ? { stamp } : data, String(from));
    }

    countUpdate() {
      const { traffic } = this.config;
      traffic.pushes++;
      this.#isClaimed = true;
      traffic.updates++;
      traffic.updateBytes += this.#bytes;
    }
  };
}
