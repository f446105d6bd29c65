/** Reads a HAR file, as Chrome's DevTools, Playwright and mitmproxy save it, into plain requests. */
import { z } from 'zod';
import { UsageError } from '../base/errors.js';
import { readTextFile } from '../plan/text-file.js';

/** @typedef {{ isSent: boolean, at: number, data: string | Buffer }} Frame */
/** @typedef {ReturnType<typeof toRequest>} Request its times are in milliseconds since 1970 */

export const MAX_HAR_BYTES = 400e6;
/** No time since 1973 is below this in milliseconds, and none is above it in seconds. */
const LEAST_MS = 1e11;
const [TEXT_FRAME, BINARY_FRAME] = [1, 2];

const pairs = z.array(z.object({ name: z.string(), value: z.string().catch('') })).catch([]);
const text = z.string().catch('');
const ENTRY = z.object({
  startedDateTime: z.string().refine((date) => Date.parse(date) > 0),
  time: z.number().catch(0),
  request: z.object({
    method: z.string(),
    url: z.string().refine((url) => /^(http|ws)s?:/.test(url) && URL.canParse(url)),
    headers: pairs,
    postData: z.object({ mimeType: text, text, params: pairs }).optional().catch(undefined),
  }),
  response: z.object({
    status: z.number().catch(0),
    headers: pairs,
    content: z
      .object({ mimeType: text, text, encoding: text })
      .catch({ mimeType: '', text: '', encoding: '' }),
  }),
  _webSocketMessages: z
    .array(z.object({ type: z.string(), time: z.number(), opcode: z.number().catch(TEXT_FRAME), data: text }))
    .catch([]),
});

/**
 * @param {string} path
 * @returns {Request[]} in the order in which they began
 */
export function readHar(path) {
  const source = readTextFile(path, MAX_HAR_BYTES);
  let entries;
  try {
    entries = JSON.parse(source)?.log?.entries;
  } catch {
    // The parser's own message quotes the file, which may hold a secret.
    throw new UsageError(`${path} is not JSON, or it is cut short; save it again as a HAR file`);
  }
  if (!Array.isArray(entries))
    throw new UsageError(`${path} is not a HAR file; save one from the Network panel of Chrome's DevTools`);
  return entries
    .flatMap((entry) => ENTRY.safeParse(entry).data ?? [])
    .map(toRequest)
    .sort((a, b) => a.at - b.at);
}

/** @param {z.infer<typeof ENTRY>} entry */
function toRequest({ startedDateTime, time, request, response, _webSocketMessages }) {
  const at = Date.parse(startedDateTime);
  const { postData } = request;
  const { content } = response;
  /** @type {(name: string) => string[]} */
  const answered = (name) =>
    response.headers.flatMap((each) => (each.name.toLowerCase() === name ? each.value.split('\n') : []));
  /** @type {Record<string, string>} */
  const headers = Object.create(null);
  for (const { name, value } of request.headers) {
    const earlier = headers[name.toLowerCase()];
    headers[name.toLowerCase()] = earlier && /^cookie$/i.test(name) ? `${earlier}; ${value}` : value;
  }
  /** @type {Frame[]} */
  const frames = _webSocketMessages
    .filter(({ opcode }) => opcode === TEXT_FRAME || opcode === BINARY_FRAME)
    .map(({ type, time, opcode, data }) => ({
      isSent: type === 'send',
      at: time < LEAST_MS ? 1000 * time : time,
      data: opcode === BINARY_FRAME ? Buffer.from(data, 'base64') : data,
    }));
  return {
    at,
    doneAt: at + Math.max(0, time),
    method: request.method.toUpperCase(),
    url: new URL(request.url.replace(/^ws/, 'http')),
    isSocket: request.url.startsWith('ws') || response.status === 101 || frames.length > 0,
    headers,
    body:
      postData?.text || String(new URLSearchParams(postData?.params.map(({ name, value }) => [name, value]))),
    bodyType: headers['content-type'] ?? postData?.mimeType ?? '',
    status: response.status,
    type: content.mimeType,
    content: () => Buffer.from(content.text, content.encoding === 'base64' ? 'base64' : 'utf8'),
    location: answered('location')[0] ?? '',
    setCookies: answered('set-cookie').flatMap((line) => cookiesIn(line).slice(0, 1)),
    frames,
  };
}

/**
 * @param {string} [header]
 * @returns {[name: string, value: string][]}
 */
export const cookiesIn = (header = '') =>
  header.split(';').flatMap((pair) => {
    const at = pair.indexOf('=');
    return at > 0 ? [[pair.slice(0, at).trim(), pair.slice(at + 1).trim()]] : [];
  });
