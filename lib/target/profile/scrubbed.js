/**
 * A profile as JSON, without secrets. A frame is named by the source of a regular expression, which may hold one.
 * @param {unknown} profile
 * @param {(text: string) => string} scrub
 */
export function scrubbedJson(profile, scrub) {
  /** @type {Map<string, string>} a few names recur in thousands of frames */
  const known = new Map();
  return JSON.stringify(profile, (key, value) => {
    if (!['functionName', 'url', 'name', 'file', 'event'].includes(key) || typeof value !== 'string')
      return value;
    if (!known.has(value)) known.set(value, scrub(value));
    return known.get(value);
  });
}
