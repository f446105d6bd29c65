/** Compressed HTTP answers, asked for and read as a browser does. */
import zlib from 'node:zlib';
import { MAX_MESSAGE_BYTES, unpackingFailure } from './frames.js';

/** @typedef {(body: Buffer, options: { maxOutputLength: number }) => Buffer} Decoder */

/** Node has it from 22.15 on. */
const zstd = /** @type {any} */ (zlib).zstdDecompressSync;
/** @type {Map<string, Decoder>} */
const DECODERS = new Map(
  Object.entries({
    gzip: zlib.gunzipSync,
    // Some servers leave out zlib's header, which begins with method 8, and browsers bear with them.
    /** @type {Decoder} */
    deflate: (body, options) =>
      ((body[0] & 0x0f) === 8 ? zlib.inflateSync : zlib.inflateRawSync)(body, options),
    br: zlib.brotliDecompressSync,
    ...(zstd && { zstd }),
  }),
);

export const ACCEPT_ENCODING = [...DECODERS.keys()].join(', ');

/**
 * @param {Buffer} body
 * @param {string | undefined} encoding the answer's Content-Encoding
 * @throws {import('../base/errors.js').Failure}
 */
export function decodeBody(body, encoding) {
  if (!encoding || body.length === 0) return body;
  try {
    for (const name of encoding.toLowerCase().split(',').reverse())
      body = DECODERS.get(name.trim())?.(body, { maxOutputLength: MAX_MESSAGE_BYTES }) ?? body;
    return body;
  } catch (error) {
    throw unpackingFailure(error);
  }
}
