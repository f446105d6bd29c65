import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { everyOutput, launch, ownServer, tempPath } from './support/harness.js';
import { createScrubber } from '../lib/base/secrets.js';

test('no secret survives the scrubber, even where secrets overlap', () => {
  const secret = fc.string({ unit: fc.constantFrom('a', 'b', 'c'), minLength: 4 });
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
      assert.match(after.replace(/%3d|&#x3d;|=|%0[ad]|\\[rn]|&#x0[ad];|\s/gi, ''), /^\w{0,2}$/);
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
