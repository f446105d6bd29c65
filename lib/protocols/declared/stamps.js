/** A stamp and its kind as bytes that can be found again anywhere in a payload, as `[sb:3 17 250113:broadcast]`. */
import { unescape } from 'node:querystring';
import { bufferOf } from '../../net/bytes.js';

const OPENING = Buffer.from('[sb:');
const PACKED = /^\[sb:([\d ]*):([\w.!~*'()%-]*)\]/;
const LONGEST_PACKED = 256;

/** @param {unknown} value */
export const isStamp = (value) => /^\d+( \d+){2,}$/.test(String(value));

/** @type {import('../../public.js').Connection['packStamp']} */
export function packStamp(kind, stamp) {
  const packed = `${OPENING}${stamp ?? ''}:${encodeURIComponent(kind)}]`;
  if ((stamp !== undefined && !isStamp(stamp)) || packed.length > LONGEST_PACKED)
    throw new TypeError('packStamp() needs a short kind and then a stamp, as in packStamp(kind, data.stamp)');
  return Buffer.from(packed);
}

/** @type {import('../../public.js').Connection['findStamps']} */
export function findStamps(payload) {
  const bytes = typeof payload === 'string' ? Buffer.from(payload) : bufferOf(payload);
  const found = [];
  for (let at = bytes.indexOf(OPENING); at >= 0; at = bytes.indexOf(OPENING, at + 1)) {
    const match = PACKED.exec(bytes.toString('latin1', at, at + LONGEST_PACKED));
    if (match) found.push({ kind: unescape(match[2]), stamp: match[1] || undefined });
  }
  return found;
}
