import { generate } from 'selfsigned';
import { serveStream } from '../../lib/channels/far-end.js';
import { loadChannel } from '../../lib/channels/load.js';

/** WebTransport accepts a pinned certificate only if it lasts under two weeks. */
const CERTIFICATE_MS = 13 * 24 * 36e5;
const CLOCK_SKEW_MS = 36e5;

/**
 * Starts a listener for each baseline channel, under a certificate made for the occasion.
 * @param {string[]} channels
 * @param {string} host
 * @param {number} basePort the listeners take the ports after it, or free ones when it is 0
 * @param {{ bytesRead: number, bytesWritten: number }} traffic
 * @returns {Promise<import('../../lib/channels/load.js').EchoListeners>}
 */
export async function startEcho(channels, host, basePort, traffic) {
  const { private: key, cert } = await generate([{ name: 'commonName', value: 'localhost' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    notBeforeDate: new Date(Date.now() - CLOCK_SKEW_MS),
    notAfterDate: new Date(Date.now() + CERTIFICATE_MS),
  });
  /** @type {Record<string, number>} */
  const ports = {};
  for (const [index, name] of channels.entries()) {
    const { listen } = await loadChannel(name);
    const port = basePort && basePort + 1 + index;
    if (listen)
      ports[name] = await listen({ host, port, key, cert }, (stream) => serveStream(stream, traffic));
  }
  return { cert, ports };
}
