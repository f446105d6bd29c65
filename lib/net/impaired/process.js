/** The impaired link, in a process of its own so that its work is not the generator's. */
import { answerRequests } from '../../base/child.js';
import { seededRandom } from '../../base/random.js';
import { Lane } from './lane.js';
import { proxyTcp, proxyUdp } from './proxies.js';

const counts = { datagrams: 0, dropped: 0, simulatedStalls: 0 };
/** @type {import('./proxies.js').Link} */
let link;

answerRequests({
  start({ params, seed, localAddresses }) {
    const impairment = {
      latencyMs: params.latencyMs ?? 0,
      jitterMs: params.jitterMs ?? 0,
      loss: params.loss ?? 0,
      bandwidthBytesPerSecond: params.bandwidthBytesPerSecond ?? Infinity,
    };
    let lanes = 0;
    let connections = 0;
    link = {
      counts,
      createLane: () => new Lane(impairment, seededRandom(seed, -++lanes)),
      nextLocalAddress: () => localAddresses[connections++ % localAddresses.length],
    };
  },
  tcp: (destination) => proxyTcp(destination, link),
  udp: (destination) => proxyUdp(destination, link),
  counts: () => counts,
});
