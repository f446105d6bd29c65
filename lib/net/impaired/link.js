import { Child } from '../../base/child.js';

/** @typedef {{ host: string, port: number }} Destination */
/** @typedef {Awaited<ReturnType<typeof openLink>>} ImpairedLink */

/** @param {import('../../public.js').Params} params */
export function isImpaired({ latencyMs, jitterMs, loss, bandwidthBytesPerSecond }) {
  return [latencyMs, jitterMs, loss, bandwidthBytesPerSecond].some((value) => value !== null);
}

/** @param {{ params: import('../../public.js').Params, seed: number, localAddresses: string[] }} config */
export async function openLink(config) {
  const child = Child.fork(new URL('./process.js', import.meta.url));
  await child.request('start', config);
  /** @type {Map<string, Promise<Destination>>} */
  const entrances = new Map();
  return {
    /**
     * Where to connect in order to reach `destination` over the link.
     * @param {'tcp' | 'udp'} protocol
     * @param {Destination} destination
     */
    entrance(protocol, destination) {
      const key = `${protocol} ${destination.host} ${destination.port}`;
      const entrance =
        entrances.get(key) ??
        child.request(protocol, destination).then((port) => ({ host: '127.0.0.1', port }));
      entrances.set(key, entrance);
      return entrance;
    },
    /** @returns {Promise<import('./proxies.js').LinkCounts>} */
    readCounts: () => child.request('counts'),
    ended: child.ended,
    close: () => child.stop(),
  };
}
