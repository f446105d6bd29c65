/** The forms that bytes take in JavaScript. */

/** @type {(value: unknown) => value is ArrayBuffer | ArrayBufferView} */
export const isBytes = (value) => value instanceof ArrayBuffer || ArrayBuffer.isView(value);

/** @param {ArrayBuffer | ArrayBufferView} bytes are not copied */
export const bufferOf = (bytes) =>
  ArrayBuffer.isView(bytes)
    ? Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
    : Buffer.from(bytes);
