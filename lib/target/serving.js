/** Tells which processes of a family are the server: those that hold the clients' connections. */
import { countWithPeers } from './process-tree.js';
import { listSockets } from './sockets.js';

/** @typedef {import('./process-tree.js').Process} Process */
/**
 * @typedef {object} Serving
 * @property {number[]} pids the server's processes that still run
 * @property {number[]} innermost those of them that are behind the family's own proxy, or all where it has none
 * @property {string[] | null} addresses where the innermost take the clients' connections; null if that is not known
 * @property {'connections' | 'listeners' | 'names'} evidence what they were told by
 * @property {boolean} [isNode] whether Node runs one of the innermost
 */
/** @typedef {Process & { listens: Set<string>, accepted: Set<string> }} Member with every address that it has had */
/** @typedef {{ least: number, most: number }} Range */

/** These hold a port only to carry its connections to another machine or into a container. */
const TUNNEL = /^(ssh|kubectl|socat|docker-proxy|rootless(port|kit)|slirp4netns|pasta)\b/;
/** A server may open a connection to one of these for each client, and is no proxy for that. */
const STORE = /^(redis|valkey|keydb|dragonfly|memcached|postgres|pgbouncer|mysqld|mariadbd|mongo[ds]|nats)/;
/** Only for processes whose sockets cannot be seen. */
const WRAPPER = /^((ba|da|z|k|a)?sh|npm|npx|yarn|pnpm|sudo|sleep|tee|cat|docker|podman)\b/;
/** Newer versions name the process after its main thread. */
const NODE = /^(node|MainThread)/;
/**
 * A proxy opens a connection for each of its clients', or for every second one under polling. A pool to a database
 * does not grow so.
 */
const PROXIED_SHARE = 0.4;
/** Of several ports that share the clients, each has at least this much of the busiest one's. A health port does not. */
const FAIR_SHARE = 0.25;
/** Listing far more than this holds up the samples for a minute, and tells nothing new while the processes are the same. */
const MANY_SOCKETS = 5000;

/** @type {(ranges: Map<string, Range>, address: string, count: number) => void} */
function widen(ranges, address, count) {
  const { least, most } = ranges.get(address) ?? { least: count, most: count };
  ranges.set(address, { least: Math.min(least, count), most: Math.max(most, count) });
}

/** @param {[address: string, connections: number][]} counts */
function busiestOf(counts) {
  const most = Math.max(0, ...counts.map(([, count]) => count));
  return counts.filter(([, count]) => count > 0 && count >= FAIR_SHARE * most).map(([address]) => address);
}

/**
 * @param {import('./process-tree.js').Family} family
 * @param {{ port?: number, isOwnPort?: boolean }} where the clients connect. Unless it `isOwnPort`, that may be a
 *   proxy's outside the family, and the family's busiest ports then stand in.
 */
export function watchServing(family, { port, isOwnPort = false }) {
  /** @type {Map<number, Member>} */
  let members = new Map();
  /** @type {Record<'outside' | 'inside', Map<string, Range>>} the connections at each address, by where they come from */
  const counts = { outside: new Map(), inside: new Map() };
  /** @type {Set<string>} the addresses whose listener hands its connections to other processes */
  const handedOut = new Set();

  /** @param {Map<number, import('./sockets.js').Holding>} holdings */
  function note(holdings) {
    /** @type {Map<string, { accepted: Set<string>, dialled: Set<string> }>} */
    const ends = new Map();
    for (const member of members.values()) {
      const inherited = new Set(holdings.get(Number(member.ppid))?.sockets.map(({ id }) => id));
      for (const { id, kind, address } of holdings.get(member.pid)?.sockets ?? []) {
        const at = ends.get(address) ?? { accepted: new Set(), dialled: new Set() };
        ends.set(address, at);
        if (kind === 'listening') member.listens.add(address);
        else at[kind].add(id);
        // A forked job has copies of its parent's connections, and serves none of them.
        if (kind === 'accepted' && !inherited.has(id)) member.accepted.add(address);
      }
      for (const address of member.accepted) if (!member.listens.has(address)) handedOut.add(address);
    }
    for (const [address, { accepted, dialled }] of ends) {
      const inside = /^\d+$/.test(address) ? Math.min(accepted.size, dialled.size) : accepted.size;
      widen(counts.inside, address, inside);
      widen(counts.outside, address, accepted.size - inside);
    }
  }

  /** @returns {{ front: string[], behind: string[] }} where the clients arrive, and where a proxy takes them */
  function findAddresses() {
    const own = String(port);
    const isHeld = [...members.values()].some(({ listens }) => listens.has(own));
    const front =
      isOwnPort || isHeld
        ? [own]
        : busiestOf([...counts.outside].map(([address, { most }]) => [address, most]));
    /** @type {(ranges: Map<string, Range>, isFront: boolean) => [string, number][]} */
    const growths = (ranges, isFront) =>
      [...ranges]
        .filter(([address]) => front.includes(address) === isFront)
        .map(([address, { least, most }]) => [address, most - least]);
    const total = (/** @type {[string, number][]} */ each) => each.reduce((sum, [, count]) => sum + count, 0);
    const stores = [...members.values()].filter(({ program = '' }) => STORE.test(program));
    const clients = total(growths(counts.outside, true));
    const onward = growths(counts.inside, false).filter(
      ([at]) => !stores.some(({ listens }) => listens.has(at)),
    );
    return {
      front,
      behind: clients > 0 && total(onward) >= PROXIED_SHARE * clients ? busiestOf(onward) : [],
    };
  }

  /** @param {string} address */
  function holdersOf(address) {
    const all = [...members.values()];
    const holders = all.filter(
      ({ accepted, listens }) => accepted.has(address) && !(handedOut.has(address) && listens.has(address)),
    );
    // Workers that share a listening socket are one pool, though the kernel may give some of them no client.
    const pools = new Set(holders.filter(({ listens }) => listens.has(address)).map(({ ppid }) => ppid));
    return all.filter(
      (each) => holders.includes(each) || (each.listens.has(address) && pools.has(each.ppid)),
    );
  }

  /**
   * @param {Member[]} unseen the members whose sockets cannot be seen
   * @returns {Serving}
   */
  function decide(unseen) {
    const all = [...members.values()];
    /** @type {(chosen: Member[]) => number[]} */
    const pidsOf = (chosen) => [
      ...new Set(chosen.filter(({ program = '' }) => !TUNNEL.test(program)).map(({ pid }) => pid)),
    ];
    const { front, behind } = findAddresses();
    const holders = [...front, ...behind].flatMap(holdersOf);
    if (holders.length > 0) {
      const addresses = behind.length > 0 ? behind : front;
      const innermost = pidsOf(addresses.flatMap(holdersOf));
      return { pids: pidsOf(holders), innermost, addresses, evidence: 'connections' };
    }
    const listeners = all.filter(({ listens }) =>
      [...listens].some((address) => (front.length > 0 ? front.includes(address) : /^\d+$/.test(address))),
    );
    const suspects = !isOwnPort && front.length === 0 ? all : unseen;
    const isByName = listeners.length === 0 && suspects.length > 0;
    const pids = pidsOf(isByName ? suspects.filter(({ program = '' }) => !WRAPPER.test(program)) : listeners);
    const addresses = front.length > 0 && !isByName ? front : null;
    return { pids, innermost: pids, addresses, evidence: isByName ? 'names' : 'listeners' };
  }

  /** @type {Awaited<ReturnType<typeof listSockets>>} */
  let holdings = new Map();
  /** Looks again, and adds what it sees to what it has seen. */
  return async () => {
    const processes = await family.list();
    const isSame = processes.length === members.size && processes.every(({ pid }) => members.has(pid));
    const isRepeat =
      isSame && [...holdings.values()].reduce((sum, { sockets }) => sum + sockets.length, 0) > MANY_SOCKETS;
    if (!isRepeat) holdings = await listSockets(processes.map(({ pid }) => pid));
    members = new Map(
      processes.map(({ pid, ppid, program = holdings.get(pid)?.program }) => [
        pid,
        { listens: new Set(), accepted: new Set(), ...members.get(pid), pid, ppid, program },
      ]),
    );
    note(holdings);
    const having = (/** @type {(member: Member) => unknown} */ has) =>
      [...members.values()].filter(has).map(({ pid }) => pid);
    const isProxied = (/** @type {string} */ address) => Number(counts.inside.get(address)?.most) > 0;
    const { front } = findAddresses();
    const serving = decide([...members.values()].filter(({ pid }) => !holdings.has(pid)));
    return {
      ...serving,
      isNode: serving.innermost.some((pid) => NODE.test(members.get(pid)?.program ?? '')),
      processes,
      /** How many could share the work, though a balancer may give some of them none. */
      poolSize: countWithPeers(processes, serving.innermost.length > 0 ? serving.innermost : serving.pids),
      /** Those that hold the clients' port in any way, as a cluster's primary does too. */
      atPort: having(({ listens, accepted }) => front.some((at) => listens.has(at) || accepted.has(at))),
      /** Those that other members connect to, and that may yet turn out to be behind a proxy. */
      upstream: having(({ accepted }) => [...accepted].some(isProxied)),
    };
  };
}
