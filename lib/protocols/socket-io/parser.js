/** Socket.IO parsers other than the default one. Nothing is negotiated, so the user has to name the server's. */
import { fileURLToPath, pathToFileURL } from 'node:url';
import { Failure } from '../../base/errors.js';

/** @typedef {{ name: string, Encoder: any, Decoder: any, forSocketIo2?: object }} Parser */

const MSGPACK = fileURLToPath(new URL('parsers/msgpack.js', import.meta.url));

/**
 * @param {{ name: string, path: string }} file
 * @returns {Promise<Parser>}
 */
export async function loadParser({ name, path }) {
  const module = await import(pathToFileURL(path).href);
  const { Encoder, Decoder, forSocketIo2 } = module.Encoder ? module : module.default;
  return { name, Encoder, Decoder, forSocketIo2 };
}

/**
 * The other parsers that can be tried without being told.
 * @param {Parser | null | undefined} parser
 */
export async function otherParsers(parser) {
  const msgpack = parser?.name === 'msgpack' ? [] : [await loadParser({ name: 'msgpack', path: MSGPACK })];
  return parser ? [null, ...msgpack] : msgpack;
}

/** @param {Parser | null} found what the server did understand */
export function parserMismatch(found) {
  const message = found
    ? `the server uses the ${found.name} parser; give --parser=${found.name}`
    : "the server uses Socket.IO's default parser; drop --parser";
  return new Failure('connect', 'PARSER_MISMATCH', message);
}
