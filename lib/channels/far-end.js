/**
 * The far end of every channel. A stream opens with one line that says what is wanted:
 * `echo`, `upload` (answered with running totals, one a line) or `download <bytes> <bytes in each write>`.
 */
import { randomBytes } from 'node:crypto';

const LONGEST_REQUEST = 40;
const REPORT_MS = 10;
/** Letters, so that it travels through JSON at its own size. */
const BLOCK = Buffer.alloc(2 ** 20, randomBytes(48 * 1024).toString('base64url'));

/**
 * Writes as fast as the stream takes it, and no faster.
 * @param {import('node:stream').Duplex} stream
 * @param {{ bytes: number, writeBytes: number }} amount
 * @param {(bytes: number) => void} onWritten
 * @param {AbortSignal} [signal]
 */
export function pour(stream, { bytes, writeBytes }, onWritten, signal) {
  if (!(bytes > 0 && writeBytes >= 1) || signal?.aborted || !stream.writable) return;
  const block = BLOCK.subarray(0, Math.min(bytes, writeBytes));
  const next = () =>
    setImmediate(pour, stream, { bytes: bytes - block.length, writeBytes }, onWritten, signal);
  onWritten(block.length);
  if (stream.write(block)) next();
  else stream.once('drain', next);
}

/**
 * @param {import('node:stream').Duplex} stream
 * @param {{ bytesRead: number, bytesWritten: number }} traffic
 */
export function serveStream(stream, traffic) {
  let request = '';
  let uploaded = 0;
  /** @type {NodeJS.Timeout | null} */
  let report = null;

  /** @type {Record<string, (chunk: Buffer) => void>} */
  const jobs = {
    echo(chunk) {
      traffic.bytesWritten += chunk.length;
      if (!stream.write(chunk)) stream.pause();
    },
    upload(chunk) {
      uploaded += chunk.length;
      report ??= setTimeout(() => {
        report = null;
        if (stream.writable) stream.write(`${uploaded}\n`);
      }, REPORT_MS);
    },
    download() {},
  };

  /** @type {(chunk: Buffer) => void} */
  let take = (chunk) => {
    const end = chunk.indexOf('\n');
    request += chunk.toString('latin1', 0, end < 0 ? LONGEST_REQUEST : end);
    if (end < 0 && request.length < LONGEST_REQUEST) return;
    const [job, bytes, writeBytes] = request.split(' ');
    if (end < 0 || !Object.hasOwn(jobs, job)) return void stream.destroy();
    if (job === 'download')
      pour(
        stream,
        { bytes: Number(bytes), writeBytes: Number(writeBytes) },
        (written) => (traffic.bytesWritten += written),
      );
    take = jobs[job];
    if (end + 1 < chunk.length) take(chunk.subarray(end + 1));
  };

  stream.on('error', () => {}).on('drain', () => stream.resume());
  stream.on('data', (chunk) => {
    traffic.bytesRead += chunk.length;
    take(chunk);
  });
}
