/** Turns a recorded value into the code that makes it again for another user. */
import { UsageError } from '../base/errors.js';
import { concat, keyOf, list, quote } from './code.js';
import { Nested, indexOfWord, isBranch, isSamePath, looksRandom, tokensIn } from './leaves.js';
import { blank } from './secrets.js';

/** @typedef {import('./values.js').Context & { carrier?: import('./deliveries.js').Carrier }} Context */

/** A constant that takes more code than this goes into data.json. */
const LONGEST_CODE = 240;
/** The items of a longer list are content, and not the ids of a message. */
const BULK_ITEMS = 8;

/**
 * @param {import('./values.js').Values} values
 * @param {any} root
 * @param {import('./leaves.js').Path} rootPath where it is among the arguments of `context.message`
 * @param {Context} context
 */
export function template(values, root, rootPath, context) {
  /** How many parts so far are more than plain JSON. */
  let changes = 0;
  const changed = (/** @type {string} */ code) => (changes++, code);
  /** @param {unknown} value */
  const constant = (value) => {
    if (quote(value).length <= LONGEST_CODE) return quote(value);
    const at = values.data.indexOf(value);
    return `DATA[${at < 0 ? values.data.push(value) - 1 : at}]`;
  };
  /** @param {Buffer} bytes */
  const ofBytes = (bytes) => {
    const text = bytes.toString('latin1');
    if (blank(text, values.secrets) !== text)
      throw new UsageError(
        'The visit sends a password or a token inside bytes, where it cannot be replaced. Write a protocol module for it, as docs/protocols.md shows',
      );
    return `bytesOf(${constant(bytes.toString('base64'))})`;
  };

  /** @type {(text: string, leaf: import('./leaves.js').Leaf, isBulk: boolean) => (string | { code: string })[]} */
  function piecesOf(text, leaf, isBulk) {
    const { room, ids } = values.who;
    // What a person wrote may hold a word that is also a password, and must not send the real one.
    const secrets = [...values.secrets.keys()].filter(
      (secret) =>
        secret.length >= 4 &&
        text.includes(secret) &&
        (context.message.request ||
          !text.includes(' ') ||
          looksRandom(secret) ||
          values.script.entered.has(context.message)),
    );
    for (const part of [...secrets, ...(ids?.values ?? []), room ?? '', ...tokensIn(text)]) {
      const at = part.length < 3 || part === text ? -1 : indexOfWord(text, part);
      const code = at >= 0 && values.codeFor({ ...leaf, value: part }, { ...context, isBulk });
      if (code)
        return [
          ...piecesOf(text.slice(0, at), leaf, isBulk),
          { code },
          ...piecesOf(text.slice(at + part.length), leaf, isBulk),
        ];
    }
    return [blank(text, values.secrets)];
  }

  /** @type {(value: any, path: import('./leaves.js').Path, key: string, isBulk: boolean) => string} */
  function write(value, path, key, isBulk) {
    const { carrier } = context;
    if (carrier && isSamePath(carrier.path, path)) {
      if (carrier.form === 'bytes') return changed(`markBytes(${ofBytes(value)}, mark)`);
      const text = constant(blank(value, values.secrets));
      if (carrier.form !== 'base64')
        return changed(`${carrier.form === 'sdp' ? 'markSdp' : 'markText'}(${text}, mark)`);
      return changed(
        concat([
          value.slice(0, value.indexOf(',') + 1),
          { code: `markBytes(bytesOf(${text}), mark).toString('base64')` },
        ]),
      );
    }
    if (Buffer.isBuffer(value)) return changed(ofBytes(value));
    if (value instanceof Nested) {
      const inner = write(value.value, [...path, value.step], key, isBulk);
      if (value.separator) return changed(`${inner}.join(${quote(value.separator)})`);
      const json = `JSON.stringify(${inner})`;
      const before = value.before ? piecesOf(value.before, { path, key, value: value.before }, isBulk) : [];
      return changed(value.before || value.after ? concat([...before, { code: json }, value.after]) : json);
    }
    if (!isBranch(value)) {
      const leaf = { path, key, value };
      const code = values.codeFor(leaf, { ...context, isBulk });
      if (code) return changed(code);
      const pieces = typeof value === 'string' ? piecesOf(value, leaf, isBulk) : [value];
      if (pieces[0] === value) return constant(value);
      return changed(
        pieces.length === 1 && typeof pieces[0] === 'string' ? constant(pieces[0]) : concat(pieces),
      );
    }
    const [changesBefore, dataBefore] = [changes, values.data.length];
    const code = Array.isArray(value)
      ? list(
          '[]',
          value.map((each, at) => write(each, [...path, at], key, isBulk || value.length > BULK_ITEMS)),
        )
      : list(
          '{}',
          Object.entries(value).map(([name, each]) => {
            const computed =
              name in {} ? undefined : values.codeFor({ path: [], key, value: name, isKey: true }, context);
            const shown = looksRandom(name) ? blank(name, values.secrets) : name;
            if (computed || shown !== name) changes++;
            return `${computed ? `[${computed}]` : keyOf(shown)}: ${write(each, [...path, name], name, isBulk)}`;
          }),
        );
    if (changes > changesBefore || code.length <= 3 * LONGEST_CODE) return code;
    values.data.length = dataBefore;
    return `DATA[${values.data.push(value) - 1}]`;
  }

  return write(root, rootPath, String(rootPath.findLast((step) => typeof step === 'string') ?? ''), false);
}
