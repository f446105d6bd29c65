import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { everyOutput, launch, ownServer, read, study, tempPath } from './support/harness.js';
import { createScrubber } from '../lib/base/secrets.js';

test('no secret survives the scrubber, even where secrets overlap', () => {
  const secret = fc.string({ unit: fc.constantFrom('a', 'b', 'c'), minLength: 8 });
  fc.assert(
    fc.property(fc.array(secret, { minLength: 1 }), fc.string(), (secrets, filler) => {
      const clean = createScrubber(secrets)(`<${secrets.join(filler)}>`);
      assert.ok(
        secrets.every((each) => !clean.includes(each)) && clean.startsWith('<') && clean.endsWith('>'),
      );
    }),
  );
  assert.equal(createScrubber(['Bearer abcdef'])('bad token abcdef'), 'bad token ***');
  const long = 'eyJ0123456789'.repeat(40);
  assert.equal(createScrubber([long])(`saw ${long.slice(0, 300)} | next`), 'saw *** | next');
});

const bytes = (text) => Buffer.from(text);
const hex = (number, width) => number.toString(16).padStart(width, '0');
const NAMED = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };
const ESCAPING = {
  plain: (text) => text,
  percent: encodeURIComponent,
  lowerPercent: (text) => encodeURIComponent(text).replace(/%../g, (escape) => escape.toLowerCase()),
  uri: encodeURI,
  form: (text) => String(new URLSearchParams({ k: text })).slice(2),
  json: (text) => JSON.stringify(text).slice(1, -1),
  phpJson: (text) =>
    ESCAPING.json(text)
      .replaceAll('/', '\\/')
      .replace(/[^ -~]|[<>&]/g, (unit) => `\\u${hex(unit.charCodeAt(0), 4)}`),
  html: (text) => text.replace(/[&<>"']/g, (character) => NAMED[character]),
  numericHtml: (text) => text.replace(/\W/gu, (character) => `&#x${hex(character.codePointAt(0), 2)};`),
};
const ENCODING = {
  ...ESCAPING,
  ...Object.fromEntries(
    ['base64', 'base64url'].flatMap((alphabet) =>
      ['', 'a', 'a:'].map((lead) => [alphabet + lead, (text) => bytes(`${lead}${text}.`).toString(alphabet)]),
    ),
  ),
  wrappedBase64: (text) => bytes(text).toString('base64').replace(/.{8}/g, '$&\r\n'),
  byteList: (text) => JSON.stringify([...bytes(text)]).slice(1, -1),
  hex: (text) => bytes(text).toString('hex'),
  spacedHex: (text) => bytes(text).toString('hex').toUpperCase().match(/../g).join(' '),
};
const anySecret = fc.string({
  unit: fc.constantFrom(...'aZ09f+/=%&<"\'\\ ?~é漢🔑'),
  minLength: 6,
  maxLength: 60,
});

test('a secret is blanked in any usual encoding, and in one inside an escaped text', () => {
  const [inner, outer] = [ENCODING, ESCAPING].map((table) => fc.constantFrom(...Object.keys(table)));
  fc.assert(
    fc.property(anySecret, inner, outer, (secret, first, second) => {
      const clean = createScrubber([secret])(`you sent ${ESCAPING[second](ENCODING[first](secret))}`);
      // What may be left is base64's padding, and its digits for the text around the secret.
      const [, before, after] = /^you sent (.*?)\*\*\*(?:.*\*\*\*)?(.*)$/s.exec(clean) ?? assert.fail(clean);
      assert.match(before, /^\w{0,2}$/);
      assert.match(after.replace(/%3d|(&#x|^)3d;|=|%0[ad]|\\[rn]|&#x0[ad];|\s/gi, ''), /^\w{0,2}$/);
    }),
    { numRuns: 3000 },
  );
});

test('a secret is blanked in upper or lower case, unless it could be a word', () => {
  const scrub = createScrubber(['9F86d081-Ab', 'AUTH']);
  assert.equal(scrub('9f86d081-ab failed auth as 9F86D081-AB'), '*** failed auth as ***');
});

test('text that holds no secret is left as it is, and the parts of a header are secrets too', () => {
  const scrub = createScrubber([`Basic ${btoa('ann:open sesame')}`, 'sid=s%3Aabc.def; theme=x']);
  fc.assert(fc.property(fc.string({ unit: 'binary', size: 'medium' }), (text) => scrub(text) === text));
  assert.equal(scrub('password open sesame, session s:abc.def'), 'password ***, session ***');
});

test('a short secret is blanked only as a whole word, and true and false never are', () => {
  const scrub = createScrubber(['true', 'False', 'stru', 'k3y9']);
  assert.equal(scrub('construed as true or False'), 'construed as true or False');
  assert.equal(scrub('stru, a_k3y9 %20k3y9 \x1b[32mk3y9\x1b[0m'), '***, a_*** %20*** \x1b[32m***\x1b[0m');
});

test('the login of a URL is blanked though nobody gave it, and other URLs stay', () => {
  const scrub = createScrubber([]);
  const password = fc.stringMatching(/^Q[\w!#$%&*+,/:=?@^~-]{0,30}$/);
  const escaping = fc.constantFrom('plain', 'percent', 'json', 'phpJson', 'html');
  fc.assert(
    fc.property(fc.constantFrom('', 'app'), password, escaping, (name, word, how) => {
      const [before, after] = ['at pg://', '@db:5432/x for ann@example.com'].map(ESCAPING[how]);
      assert.equal(scrub(before + ESCAPING[how](`${name}:${word}`) + after), `${before}***${after}`);
    }),
  );
  assert.equal(scrub('https://t0ken@git/x, cut at pg://app:pas'), 'https://***@git/x, cut at pg://***');
  for (const url of [
    'http://h:80/@vite',
    'file:///a/@b/c.js:1',
    'ws://[::1]:80',
    'ws://h?to=a@b',
    'ws://h:80.',
  ])
    assert.equal(scrub(url), url);
});

test('a plain value is not blanked inside the words of a server', async (t) => {
  const errorText = 'construed as true';
  const { url } = await ownServer(t, { refusal: { errorCode: 'LOGIN_BAD_AUTH', errorText } });
  const { out } = await study({ url, n: 1, query: ['debug=true', 'kind=cons'] });
  assert.match(read(out, 'record.ndjson'), /construed as true/);
});

test('no output of a run holds a secret that the server repeated', async (t) => {
  const secret = 'p@ss/w+rd é"<&?=~';
  const echoes = Object.values(ENCODING).map((encode) => encode(secret));
  const errorText = `begin ${echoes.join(' ! ')} end`;
  const { url } = await ownServer(t, { refusal: { errorCode: 'LOGIN_BAD_AUTH', errorText } });
  const out = tempPath();
  const flags = [`--url=${url}`, '-n', '1', `--credential=token=${secret}`, `--out=${out}`];
  const { stdout, stderr } = await launch(flags).done;
  const written = everyOutput(out) + stdout + stderr;
  assert.match(written, /begin \*\*\* ! \*\*\*/);
  for (const echo of echoes) assert.ok(!written.includes(echo), echo);
});
