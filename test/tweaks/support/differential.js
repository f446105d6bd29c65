/** Plays the same random clients against the same random server, with and without a tweak. */
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { LISTENERS, listenWith } from './listeners.js';
import { View, idle, startStage } from './stage.js';

/** With parts this large, `rooms` may change nothing but the names. */
const TWEAKS = [
  'dedupe',
  'broadcast',
  'coalesce:window=15ms',
  'relay',
  'rooms:size=99',
  'relay:window=5ms+coalesce:window=10ms+rooms:size=99',
];

const ACTIONS = [
  'join',
  'join',
  'leave',
  'status',
  'field',
  'room',
  'room',
  'direct',
  'offer',
  'quit',
  'go',
  'go',
  'go',
];
const step = fc.tuple(
  fc.nat(3),
  fc.constantFrom(...ACTIONS),
  fc.constantFrom('a', 'a', 'a', 'b', 'b', 'constructor'),
  fc.nat(3),
);
const oneOrNone = (kinds) =>
  fc.oneof(
    { arbitrary: fc.constant(null), weight: 3 },
    { arbitrary: fc.constantFrom(...Object.keys(kinds)), weight: 2 },
  );
const servers = fc.record(
  Object.fromEntries(Object.entries(LISTENERS).map(([event, kinds]) => [event, oneOrNone(kinds)])),
);

/**
 * `broadcast` and `coalesce` send after the token what it would have overwritten. This is the view that the stock
 * server's client would have if it did so too.
 */
function mendedView(peer, socket) {
  const view = new View();
  let missed = null;
  socket.onRosterBuilt = () => socket.emit('built');
  peer.socket.on('built', () => (missed = []));
  peer.onMessage = (message) => {
    view.take(message);
    if (message.msgType === 'roomData') missed?.push(message);
    if (message.msgType !== 'token') return;
    for (const update of missed ?? []) view.take(update);
    missed = null;
  };
  return view;
}

async function play(generation, tweak, choices, isLate, steps) {
  const [parked, log, replies, everyone, peers] = [[], [], [], [], []];
  const setUp = listenWith(choices, { wait: (callback) => parked.push(callback), log });
  const stage = await startStage({ generation, tweak, setUp, isLate });
  const syncAll = () => Promise.all(peers.map((peer) => peer?.sync()));
  async function letGo() {
    parked.shift()?.();
    await idle();
    await syncAll();
  }
  async function act(peer, request) {
    peer.isBusy = true;
    request.then(({ msgType, msgData }) => {
      replies.push([peer.name, msgType, msgData?.errorCode].join());
      peer.isBusy = false;
    });
    await peer.sync();
  }
  async function arrive(who, rooms) {
    const accepted = new Promise((resolve) => stage.io.once('connection', resolve));
    const peer = (peers[who] = await stage.connect(`user${everyone.length}`));
    everyone.push(peer);
    peer.remote = await accepted;
    if (tweak === 'stock') peer.mended = mendedView(peer, peer.remote);
    await act(peer, peer.logIn(rooms));
  }
  try {
    for (const [number, [who, action, room, value]] of steps.entries()) {
      const [peer, other] = [peers[who], peers[value]];
      if (action === 'go') await letGo();
      else if (!peer?.socket.connected) await arrive(who, value === 3 ? ['a', 'b'] : [room]);
      else if (peer.isBusy) await letGo();
      else if (action === 'join') await act(peer, peer.join(room));
      // The stock server throws if anything more is done with a room of this name.
      else if (room === 'constructor' && ['leave', 'field', 'room'].includes(action)) continue;
      else if (action === 'leave') await act(peer, peer.leave(room));
      else if (action === 'status') await act(peer, peer.setStatus(`s${value}`));
      else if (action === 'field')
        await act(peer, peer.setField(room, value === 3 ? Buffer.from('f') : value));
      else if (action === 'room')
        await act(peer, peer.say(value ? number : Buffer.from([number]), { targetRoom: room }));
      else if (action === 'direct' && other?.id)
        await act(peer, peer.say(number, { targetEasyrtcid: other.id }));
      else if (action === 'offer' && other?.id) await act(peer, peer.offer(number, other));
      else if (action === 'quit') {
        const gone = new Promise((resolve) => peer.remote.once('disconnect', resolve));
        peer.socket.close();
        await gone.then(idle);
      }
    }
    while (parked.length > 0) await letGo();
    // Two who arrive last and meet, so that no run can pass on empty rosters.
    for (const who of [4, 5]) {
      await arrive(who, ['a']);
      while (parked.length > 0) await letGo();
    }
    await stage.settle();
    const online = everyone.filter(({ socket }) => socket.connected);
    const outcome = (key) => ({ replies, views: online.map((peer) => describe(peer[key], peer.name)) });
    return { log: [...log], exact: outcome('view'), mended: tweak === 'stock' && outcome('mended') };
  } finally {
    await stage.close();
  }
}

/** Ids and times differ from server to server. */
function describe({ rosters, heard, hangUps }, name) {
  const whole = (room) => room?.replace(/\.1$/, '');
  const entries = [...rosters].flatMap(([room, roster]) =>
    [...roster.values()].map(({ username, presence, apiField }) =>
      JSON.stringify([whole(room), username, presence, apiField]),
    ),
  );
  return {
    name,
    entries: entries.sort(),
    hangUps,
    heard: heard.map((each) => ({ ...each, targetRoom: whole(each.targetRoom) })),
  };
}

/** Each of `examples` is a server's listeners, whether they are set after the tweak, and the clients' steps. */
export async function holdEqualToStock(generation, { numRuns, seed, examples = [] }) {
  const steps = fc.array(step, { minLength: 25, maxLength: 50 });
  const property = fc.asyncProperty(servers, fc.boolean(), steps, async (...run) => {
    const stock = await play(generation, 'stock', ...run);
    assert.ok(
      stock.exact.views.some(({ entries }) => entries.length >= 2),
      'nobody met anybody',
    );
    const outcomes = await Promise.all(TWEAKS.map((tweak) => play(generation, tweak, ...run)));
    for (const [at, { log, exact }] of outcomes.entries()) {
      const tweak = TWEAKS[at];
      const expected = /broadcast|coalesce/.test(tweak) ? stock.mended : stock.exact;
      assert.deepEqual({ [tweak]: { log, ...exact } }, { [tweak]: { log: stock.log, ...expected } });
    }
  });
  await fc.assert(property, { numRuns: numRuns + examples.length, seed, examples, endOnFailure: true });
}
