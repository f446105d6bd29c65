export const description = 'pair up, or --mesh, and run offer, answer, candidates and hangup';
export const defaults = { duration: '10s', 'message-rate': 0.5, payload: '6KB', mesh: false };
export const needs = ['direct'];
export const timers = [
  { name: 'call', says: '{count} calls were set up, in a median of {p50} (p95 {p95}).' },
];
export const counters = ['calls'];

const CANDIDATES = 4;

/** @param {import('../lib/public.js').User} user */
export default async function call(user) {
  const { client, members } = user;

  /**
   * Sends a session description and trickles candidates after it. `label` tells one call from another.
   * @param {'offer' | 'answer'} type
   * @param {string} peer
   * @param {number} label
   */
  function describe(type, peer, label) {
    const sdp = `v=0\r\no=- ${label} 2 IN IP4 127.0.0.1\r\ns=-\r\nt=0 0\r\na=x-filler:${user.payload()}\r\n`;
    const sent = [client.sendTo(peer, type, { type, sdp })];
    for (let id = 1; id <= CANDIDATES; id++) {
      const candidate = `candidate:${id} 1 udp 2122260223 192.0.2.${id} 5000${id} typ host generation 0 ufrag ${label}`;
      sent.push(client.sendTo(peer, 'candidate', { type: 'candidate', label, id: String(id), candidate }));
    }
    return Promise.all(sent);
  }
  const labelOf = (/** @type {any} */ description) => Number(/o=- (\d+)/.exec(description?.sdp)?.[1]);

  const failWith = (/** @type {string} */ peer) => (/** @type {unknown} */ error) => user.fail(error, peer);
  client.onMessage(
    'offer',
    (data, from) => void describe('answer', from, labelOf(data)).catch(failWith(from)),
  );

  function callees() {
    const seat = members.findIndex(({ index }) => index === user.index);
    if (user.params.mesh) return members.slice(seat + 1);
    return seat % 2 ? [] : members.slice(seat + 1, seat + 2);
  }
  // Where clients come and go, one who has nobody to call now may have later.
  if (callees().length === 0 && !user.doOthersComeAndGo) return;

  let calls = 0;
  /** @type {(peer: string, plannedAt: number) => Promise<void>} */
  async function place(peer, plannedAt) {
    const label = ++calls;
    const isLast = (/** @type {any} */ data) => data?.label === label && data.id === String(CANDIDATES);
    await Promise.all([
      client.waitForMessage('answer', (data, from) => from === peer && labelOf(data) === label),
      client.waitForMessage('candidate', (data, from) => from === peer && isLast(data)),
      describe('offer', peer, label),
    ]);
    user.time('call', performance.now() - plannedAt, peer);
    user.count('calls');
    user.reached(peer);
    await client.sendTo(peer, 'hangup');
  }
  await user.pace((plannedAt) =>
    Promise.all(callees().map(({ id }) => place(id, plannedAt).catch(failWith(id)))),
  );
}
