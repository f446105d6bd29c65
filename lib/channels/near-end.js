/** The generator's end of a channel: `user.channel()`. */
import { Failure, timedOut, toFailure, withDeadline } from '../base/errors.js';
import { pour, serveStream } from './far-end.js';
import { loadChannel } from './load.js';

/** @typedef {import('./load.js').Duplex} Duplex */
/** @typedef {import('../generator/virtual-user.js').Session} Session */
/**
 * @typedef {import('../generator/messages.js').ShardSpec & {
 *   host: string,
 *   echo: import('./load.js').EchoListeners | null,
 *   link: import('../net/impaired/link.js').ImpairedLink | null,
 *   tally: import('../net/wire.js').Tally,
 * }} ChannelSetup
 */

const USUAL_WRITE_BYTES = 64 * 1024;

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
 * @returns {Promise<(session: Session, signal: AbortSignal) => Promise<import('../public.js').Channel>>}
 */
export async function prepareChannel(setup) {
  const { params, host, echo, link, iceServers, timeoutMs } = setup;
  const name = String(params.channel);
  const { connect } = await loadChannel(name);
  const listener = { host, port: Number(echo?.ports[name]) };

  return async (session, signal) => {
    const closers = (session.closers ??= []);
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
        const partner = session.createClient();
        closers.push(() => partner.close());
        const room = `pair-${setup.seed}-${session.index}`;
        await session.client.login(room);
        await partner.login(room);
        return [session.client, partner];
      },
    };
    const carrier = await connect(dial).catch((error) => Promise.reject(toFailure('connect', error)));
    // What a relay carries is already counted as Socket.IO traffic.
    const tally = name === 'relay' ? { bytesRead: 0, bytesWritten: 0 } : setup.tally;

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
          if (!isOurDoing) session.lose(failure);
          reject(isOurDoing ? new Failure('stay', 'LEFT', 'the channel was closed') : failure);
        };
        stream.on('error', (error) => fail(toFailure('stream', error)));
        for (const event of ['end', 'close'])
          stream.on(event, () => fail(new Failure('stream', 'CLOSED', 'the far end closed the stream')));
      });
      broken.catch(() => {});
      stream.on('data', (chunk) => (tally.bytesRead += chunk.length));
      stream.write(`${request}\n`);
      return { stream, broken, tally, timeoutMs };
    }

    /** @type {Promise<(payload: string) => Promise<void>> | undefined} */
    let shared;
    const openEcho = async () => echoOn(await openStream('echo'), params.chunkBytes, carrier.maxMessageBytes);
    return {
      openEcho: () => (carrier.hasStreams ? openEcho() : (shared ??= openEcho())),
      async transfer(onBytes) {
        const bytes = params.transferBytes ?? Infinity;
        const writeBytes = Math.max(...[params.payloadBytes ?? USUAL_WRITE_BYTES].flat());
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

/** @typedef {{ stream: Duplex, broken: Promise<never>, tally: { bytesWritten: number }, timeoutMs: number }} Line */

/**
 * Bytes come back in the order they went, so each is checked against the oldest payload not yet returned.
 * @param {Line} line
 * @param {number | null} chunkBytes
 * @param {number} [maxMessageBytes]
 */
export function echoOn({ stream, broken, tally, timeoutMs }, chunkBytes, maxMessageBytes) {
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
    tally.bytesWritten += bytes.length;
    return withDeadline(returned, timeoutMs, 'echo');
  };
}

/**
 * @param {Line} line
 * @param {{ bytes: number, writeBytes: number, isUpload: boolean, onBytes: (bytes: number) => void, signal: AbortSignal }} job
 * @returns {Promise<void>}
 */
function transferOn({ stream, broken, tally, timeoutMs }, { bytes, writeBytes, isUpload, onBytes, signal }) {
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
    if (isUpload) pour(stream, { bytes, writeBytes }, (written) => (tally.bytesWritten += written), signal);
  });
  return done.finally(() => stop());
}
