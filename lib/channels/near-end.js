/** The generator's end of a channel: `user.channel()`. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Failure, timedOut, toFailure, withDeadline } from '../base/errors.js';
import { pour, serveStream } from './far-end.js';
import { loadChannel } from './load.js';
import { traitsOf } from './traits.js';

/** @typedef {import('./load.js').Duplex} Duplex */
/**
 * @typedef {object} ChannelUser what a channel needs of the user that it belongs to
 * @property {number} index
 * @property {import('./load.js').Peer} client
 * @property {() => import('./load.js').Peer} createClient
 * @property {(() => void)[] | null} closers
 * @property {(failure: Failure) => void} lose
 */
/**
 * @typedef {{
 *   params: import('../public.js').Params,
 *   seed: number,
 *   timeoutMs: number,
 *   iceServers: string[],
 *   host: string,
 *   echo: import('./load.js').EchoListeners | null,
 *   link: import('../net/impaired/link.js').ImpairedLink | null,
 *   traffic: import('../net/traffic.js').Traffic,
 * }} ChannelSetup
 */

const USUAL_WRITE_BYTES = 64 * 1024;
/** Some channels deliver only whole writes, so on a narrow link a write holds no more than this much time. */
const LONGEST_WRITE_SECONDS = 0.05;

/**
 * @param {number} bytes
 * @param {number} [limit]
 */
function refuseOversize(bytes, limit = Infinity) {
  if (bytes <= limit) return;
  throw new Failure(
    'stream',
    'PAYLOAD_TOO_LARGE',
    `${bytes} bytes do not fit the channel's limit of ${limit} in one message`,
  );
}

/**
 * @param {ChannelSetup} setup
 * @returns {Promise<(user: ChannelUser, signal: AbortSignal) => Promise<import('../public.js').Channel>>}
 */
export async function prepareChannel(setup) {
  const { params, host, echo, link, iceServers, timeoutMs } = setup;
  const name = String(params.channel);
  const { connect } = await loadChannel(name);
  const listener = { host, port: Number(echo?.ports[name]) };

  return async (user, signal) => {
    const closers = (user.closers ??= []);
    /** @type {import('./load.js').Dial} */
    const dial = {
      reach: async (protocol, destination = listener) => link?.entrance(protocol, destination) ?? destination,
      cert: echo?.cert ?? '',
      iceServers,
      onClose: (close) =>
        closers.push(
          () =>
            void Promise.resolve()
              .then(close)
              .catch(() => {}),
        ),
      serve: (stream) => serveStream(stream, { bytesRead: 0, bytesWritten: 0 }),
      async logInPair() {
        const partner = user.createClient();
        closers.push(() => partner.close());
        const room = `pair-${setup.seed}-${user.index}`;
        await user.client.login(room);
        await partner.login(room);
        return [user.client, partner];
      },
    };
    const [carrier] = await Promise.all([
      connect(dial).catch((error) => Promise.reject(toFailure('connect', error))),
      // The impaired link accepts a connection at once, where a real one takes a round trip to.
      params.latencyMs && sleep(2 * params.latencyMs),
    ]);
    // What rides on the clients' own connections is already counted there.
    const traffic = traitsOf(name).ridesOnClients ? { bytesRead: 0, bytesWritten: 0 } : setup.traffic;

    /** @param {string} request */
    async function openStream(request) {
      const opening = (async () => carrier.open())().catch((error) =>
        Promise.reject(toFailure('stream', error)),
      );
      const stream = await withDeadline(opening, timeoutMs, 'stream');
      let isOurDoing = false;
      closers.push(() => (isOurDoing = true));
      /** @type {Promise<never>} */
      const broken = new Promise((_, reject) => {
        const fail = (/** @type {Failure} */ failure) => {
          if (!isOurDoing) user.lose(failure);
          reject(isOurDoing ? new Failure('stay', 'LEFT', 'the channel was closed') : failure);
        };
        stream.on('error', (error) => fail(toFailure('stream', error)));
        for (const event of ['end', 'close'])
          stream.on(event, () => fail(new Failure('stream', 'CLOSED', 'the far end closed the stream')));
      });
      broken.catch(() => {});
      stream.on('data', (chunk) => (traffic.bytesRead += chunk.length));
      stream.write(`${request}\n`);
      return { stream, broken, traffic, timeoutMs };
    }

    /** @type {Promise<(payload: string) => Promise<void>> | undefined} */
    let shared;
    const openEcho = async () => echoOn(await openStream('echo'), params.chunkBytes, carrier.maxMessageBytes);
    return {
      openEcho: () => (carrier.hasStreams ? openEcho() : (shared ??= openEcho())),
      async transfer(onBytes) {
        const bytes = params.transferBytes ?? Infinity;
        const narrowBytes = Math.ceil((params.bandwidthBytesPerSecond ?? Infinity) * LONGEST_WRITE_SECONDS);
        const writeBytes = Math.max(
          ...[params.payloadBytes ?? Math.min(USUAL_WRITE_BYTES, narrowBytes)].flat(),
        );
        refuseOversize(writeBytes, carrier.maxMessageBytes);
        const isUpload = params.direction === 'upload';
        return transferOn(await openStream(isUpload ? 'upload' : `download ${bytes} ${writeBytes}`), {
          bytes,
          writeBytes,
          isUpload,
          onBytes,
          signal,
        });
      },
    };
  };
}

/** @typedef {{ stream: Duplex, broken: Promise<never>, traffic: { bytesWritten: number }, timeoutMs: number }} Line */

/**
 * Bytes come back in the order they went, so each is checked against the oldest payload not yet returned.
 * @param {Line} line
 * @param {number | null} chunkBytes
 * @param {number} [maxMessageBytes]
 */
export function echoOn({ stream, broken, traffic, timeoutMs }, chunkBytes, maxMessageBytes) {
  /** @type {{ rest: Buffer, resolve: () => void, reject: (error: unknown) => void }[]} */
  const awaited = [];
  /** @type {unknown} */
  let failure;
  broken.catch((error) => {
    failure = error;
    for (const { reject } of awaited.splice(0)) reject(error);
  });
  stream.on('data', (/** @type {Buffer} */ chunk) => {
    for (let at = 0; at < chunk.length;) {
      const [oldest] = awaited;
      const length = Math.min(oldest?.rest.length, chunk.length - at);
      if (!oldest || chunk.compare(oldest.rest, 0, length, at, at + length) !== 0) {
        return void stream.destroy(
          new Failure('echo', 'CORRUPT_ECHO', 'the reply differs from what was sent'),
        );
      }
      at += length;
      oldest.rest = oldest.rest.subarray(length);
      if (oldest.rest.length === 0) awaited.shift()?.resolve();
    }
  });

  return async (/** @type {string} */ payload) => {
    const bytes = Buffer.from(payload);
    const step = Math.min(chunkBytes ?? Infinity, bytes.length);
    refuseOversize(step, maxMessageBytes);
    if (failure) throw failure;
    if (bytes.length === 0) return;
    /** @type {Promise<void>} */
    const returned = new Promise((resolve, reject) => awaited.push({ rest: bytes, resolve, reject }));
    for (let at = 0; at < bytes.length; at += step) stream.write(bytes.subarray(at, at + step));
    traffic.bytesWritten += bytes.length;
    return withDeadline(returned, timeoutMs, 'echo');
  };
}

/**
 * @param {Line} line
 * @param {{ bytes: number, writeBytes: number, isUpload: boolean, onBytes: (bytes: number) => void, signal: AbortSignal }} job
 * @returns {Promise<void>}
 */
function transferOn(
  { stream, broken, traffic, timeoutMs },
  { bytes, writeBytes, isUpload, onBytes, signal },
) {
  let received = 0;
  let partialLine = '';
  /** @type {() => void} */
  let stop;
  /** @type {Promise<void>} */
  const done = new Promise((resolve, reject) => {
    const stall = setTimeout(() => reject(timedOut('transfer', timeoutMs)), timeoutMs);
    const onData = (/** @type {Buffer} */ chunk) => {
      let total = received + chunk.length;
      if (isUpload) {
        const lines = (partialLine + chunk).split('\n');
        partialLine = String(lines.pop());
        total = Number(lines.at(-1)) || received;
      }
      onBytes(total - received);
      received = total;
      stall.refresh();
      if (received >= bytes) resolve();
    };
    stop = () => {
      clearTimeout(stall);
      stream.off('data', onData).pause();
    };
    stream.on('data', onData);
    broken.catch(reject);
    if (signal.aborted) resolve();
    signal.addEventListener('abort', () => resolve());
    if (isUpload) pour(stream, { bytes, writeBytes }, (written) => (traffic.bytesWritten += written), signal);
  });
  return done.finally(() => stop());
}
