/** Figures and foreign text as people read them. */

/** @typedef {number | null | undefined} Figure */

const MISSING = 'n/a';

/** @param {Figure} value */
export function formatNumber(value) {
  if (value == null) return MISSING;
  return Math.abs(value) >= 100
    ? Math.round(value).toLocaleString('en-US')
    : String(Number(value.toPrecision(3)));
}

/** @param {Figure} ms */
export function formatMs(ms) {
  if (ms == null) return MISSING;
  return ms >= 10_000 ? formatSeconds(ms / 1000) : `${formatNumber(ms)} ms`;
}

/** @param {Figure} seconds */
export function formatSeconds(seconds) {
  return seconds == null ? MISSING : `${formatNumber(seconds)} s`;
}

/** @param {Figure} bytes */
export function formatBytes(bytes) {
  if (bytes == null) return MISSING;
  if (Math.abs(bytes) >= 1e6) return `${formatNumber(bytes / 1e6)} MB`;
  return Math.abs(bytes) >= 1e3 ? `${formatNumber(bytes / 1e3)} kB` : `${formatNumber(bytes)} B`;
}

/** @param {Figure} fraction */
export function formatShare(fraction) {
  return fraction == null ? MISSING : `${formatNumber(Math.round(fraction * 1e4) / 100)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function formatCount(count, noun) {
  return `${formatNumber(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * Makes text safe to show: one line, with no terminal escapes, direction overrides or other controls.
 * @param {string} text
 */
export function printable(text) {
  return text.replace(/[\t\r\n]+/g, ' ').replace(/[\p{Cc}\p{Bidi_Control}\p{Cs}\ufffe\uffff]/gu, '\ufffd');
}

/**
 * A command that can be pasted into a shell.
 * @param {string[]} words
 * @param {string[]} [program]
 */
export function commandLine(words, program = ['signalbench']) {
  const quote = (/** @type {string} */ word) => {
    if (/^[\w=,.:/@%+-]+$/.test(word)) return word;
    const [, flag = '', value] = /** @type {string[]} */ (/^(--[a-z-]+=)?(.*)$/s.exec(word));
    // A plan's ${NAME} is left for the shell to fill in.
    const hasVariable = /^([\w=,.:/@%+ <>-]|\$\{\w+(:-[\w.:/-]*)?\})+$/.test(value) && value.includes('$');
    return hasVariable && flag !== '--server-cmd='
      ? `${flag}"${value}"`
      : `${flag}'${value.replaceAll("'", "'\\''")}'`;
  };
  return [...program, ...words].map(quote).join(' ');
}
