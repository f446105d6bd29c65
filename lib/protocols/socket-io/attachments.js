/** Bytes among the arguments of an event. */
import { bufferOf, isBytes } from '../../net/bytes.js';

/** @type {(value: any) => boolean} whether Socket.IO would send it with attachments */
export function holdsBinary(value) {
  if (typeof value !== 'object' || value === null) return false;
  if (isBytes(value) || value instanceof Blob) return true;
  for (const key in value) if (holdsBinary(value[key])) return true;
  return false;
}

/**
 * A Buffer is the one form of bytes that every generation and parser sends as bytes.
 * @param {any} value is left as it is
 * @returns {any}
 */
export function withBuffers(value) {
  if (isBytes(value)) return bufferOf(value);
  if (!holdsBinary(value) || value instanceof Blob) return value;
  if (Array.isArray(value)) return value.map(withBuffers);
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, withBuffers(each)]));
}

/**
 * Puts the attachments of an event where its placeholders are.
 * @param {any} value as parsed, which is changed
 * @param {Buffer[]} attachments
 * @returns {any}
 */
export function attach(value, attachments) {
  if (typeof value !== 'object' || value === null) return value;
  if (value._placeholder === true) {
    if (Number.isInteger(value.num) && attachments[value.num]) return attachments[value.num];
    throw new RangeError('no such attachment');
  }
  for (const key of Object.keys(value)) value[key] = attach(value[key], attachments);
  return value;
}
