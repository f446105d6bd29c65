/** Reads bytes back from the encodings in which servers repeat what they were sent. */

/**
 * @typedef {object} Reading
 * @property {Buffer} bytes
 * @property {(start: number, end: number) => [number, number]} source where a stretch of them was read from
 */
/** @typedef {(bytes: Buffer) => Reading[]} Decoder */

/** @type {Record<string, string>} */
const NAMED = {
  n: '\n',
  r: '\r',
  t: '\t',
  b: '\b',
  f: '\f',
  amp: '&',
  lt: '<',
  gt: '>',
  quot: '"',
  apos: "'",
};

/** @param {string} text @returns {string} its UTF-8 bytes, one in each character */
export const asBytes = (text) => Buffer.from(text).toString('latin1');
/** @param {string} digits */
const fromHex = (digits) => String.fromCharCode(parseInt(digits, 16));

/**
 * @param {RegExp} pattern one escape
 * @param {(match: string[]) => string} read the bytes that it stands for
 * @returns {Decoder}
 */
function escapes(pattern, read) {
  return (bytes) => {
    const text = bytes.toString('latin1');
    if (text.search(pattern) < 0) return [];
    // No escape is shorter than what it stands for.
    const decoded = Buffer.alloc(text.length);
    const origins = new Uint32Array(text.length + 1);
    let [length, at] = [0, 0];
    const copyTo = (/** @type {number} */ end) => {
      for (; at < end; length++, at++) [decoded[length], origins[length]] = [bytes[at], at];
    };
    for (const match of text.matchAll(pattern)) {
      copyTo(match.index);
      const written = decoded.write(read(match), length, 'latin1');
      origins.fill(at, length, (length += written));
      at += match[0].length;
    }
    copyTo(text.length);
    origins[length] = text.length;
    return [{ bytes: decoded.subarray(0, length), source: (start, end) => [origins[start], origins[end]] }];
  };
}

/**
 * Reads all of a text's digits as one run, so that line breaks and separators do not matter, from each alignment.
 * @param {RegExp} digit
 * @param {'base64' | 'hex'} encoding
 * @param {number} bits in one digit
 * @param {number} alignments
 * @returns {Decoder}
 */
function digits(digit, encoding, bits, alignments) {
  const isDigit = Uint8Array.from({ length: 256 }, (_, byte) =>
    Number(digit.test(String.fromCharCode(byte))),
  );
  return (bytes) => {
    const run = Buffer.alloc(bytes.length);
    const origins = new Uint32Array(bytes.length);
    let length = 0;
    for (let at = 0; at < bytes.length; at++) {
      if (!isDigit[bytes[at]]) continue;
      run[length] = bytes[at];
      origins[length++] = at;
    }
    return Array.from({ length: alignments }, (_, skip) => ({
      bytes: Buffer.from(run.toString('latin1', skip, length), encoding),
      source: (start, end) => [
        origins[skip + Math.floor((8 * start) / bits)],
        origins[skip + Math.ceil((8 * end) / bits) - 1] + 1,
      ],
    }));
  };
}

/** Those of URLs and forms, of JSON, other string literals and regular expressions, of HTML, and colours. */
export const ESCAPES = [
  escapes(/%([\da-f]{2})/gi, ([, hex]) => fromHex(hex)),
  escapes(/(?:\\u[\da-fA-F]{4})+|\\x([\da-fA-F]{2})|\\([nrtbf -/:-@[-`{-~])/g, ([units, hex, letter]) => {
    if (hex) return fromHex(hex);
    return letter ? (NAMED[letter] ?? letter) : asBytes(JSON.parse(`"${units}"`));
  }),
  escapes(/&(?:#(\d{1,6}|[xX][\da-fA-F]{1,5})|(amp|lt|gt|quot|apos));/g, ([, number, name]) =>
    name ? NAMED[name] : asBytes(String.fromCodePoint(Number(`0${number}`))),
  ),
  // eslint-disable-next-line no-control-regex
  escapes(/\x1b\[[\d;]*m/g, () => ' '),
];

/** Base64 in either alphabet, hex in either case, and a list of bytes such as JSON makes of a Buffer. */
export const DIGITS = [
  digits(/[\w+/-]/, 'base64', 6, 4),
  digits(/[\da-f]/i, 'hex', 4, 2),
  escapes(/(?:,\s*)?\b(\d{1,3})\b/g, ([, byte]) => String.fromCharCode(Number(byte))),
];
