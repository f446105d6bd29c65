/** Made-up HAR files, for what real browsers do not readily show. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { readHar } from '../../lib/import/har.js';
import { translate } from '../../lib/import/translate.js';
import { readVisits } from '../../lib/import/visit.js';
import { tempFile, tempPath } from '../support/harness.js';

export const START = Date.UTC(2026, 0, 1);

const toPairs = (headers) => Object.entries(headers).map(([name, value]) => ({ name, value }));

export const request = (at, url, { json, answer = {}, headers = {}, answerHeaders = {} } = {}) => ({
  startedDateTime: new Date(START + at).toISOString(),
  time: 5,
  request: {
    method: json ? 'POST' : 'GET',
    url,
    headers: toPairs(headers),
    postData: json && { text: JSON.stringify(json) },
  },
  response: {
    status: 200,
    headers: toPairs(answerHeaders),
    content: { mimeType: 'application/json', text: JSON.stringify(answer) },
  },
});

/** Each frame is `[ms, '>' or '<', value]`. Chrome gives times in seconds, and Playwright in milliseconds. */
export const socket = (at, url, frames, unitMs = 1000) => ({
  ...request(at, url),
  _webSocketMessages: frames.map(([ms, way, value]) => ({
    type: way === '>' ? 'send' : 'receive',
    time: (START + ms) / unitMs,
    opcode: Buffer.isBuffer(value) ? 2 : 1,
    data: Buffer.isBuffer(value)
      ? value.toString('base64')
      : typeof value === 'string'
        ? value
        : JSON.stringify(value),
  })),
});

export const har = (entries) => tempFile('visit.har', JSON.stringify({ log: { entries } }));

/** Two people who join `room` and say `text` to each other every second. */
export function chat({
  text = 'hello there',
  room = 'demo',
  roomKey = 'room',
  hello = () => ({}),
  before = () => [],
  unitMs,
} = {}) {
  return [0, 1].map((side) => {
    const at = 100 + 1000 * side;
    const talk = [3, 4, 5, 6].flatMap((second) => [
      [1000 * second + 500 * side, '>', { type: 'say', text }],
      [1000 * second + 500 * (1 - side) + 3, '<', { type: 'said', text }],
    ]);
    const frames = [
      [at + 10, '>', { type: 'join', [roomKey]: room, ...hello(side) }],
      [at + 20, '<', { type: 'joined' }],
      ...talk.sort((a, b) => a[0] - b[0]),
    ];
    return har([...before(side, at - 50), socket(at, 'ws://app.test/ws', frames, unitMs)]);
  });
}

export const translateFiles = (...takes) =>
  translate(takes.map((pair) => readVisits(pair.map((name) => ({ name, requests: readHar(name) })))));

export async function load({ files }) {
  const folder = mkdirSync(tempPath('load'), { recursive: true });
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  const [protocol, scenario] = await Promise.all(
    ['protocol.mjs', 'scenario.mjs'].map((name) => files[name] && import(pathToFileURL(join(folder, name)))),
  );
  return { protocol, scenario, folder };
}
