import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { openBrowser, skip } from '../support/chromium.js';
import { ROOT, listen, study, tempFile } from '../support/harness.js';
import { realServer } from '../support/real-servers.js';

/** It calls the browser, and answers the browser's call. Nobody connects to a candidate that is `tcptype active`. */
const SCENARIO = `export const counters = ['answers', 'offers', 'candidates'];
const describe = (type, setup) => ({ type, sdp: [
  'v=0', 'o=- 1 2 IN IP4 127.0.0.1', 's=-', 't=0 0', 'a=group:BUNDLE 0',
  'm=application 9 UDP/DTLS/SCTP webrtc-datachannel', 'c=IN IP4 0.0.0.0',
  'a=ice-ufrag:simulated', 'a=ice-pwd:' + 'p'.repeat(24), 'a=fingerprint:sha-256 ' + Array(32).fill('AB').join(':'),
  'a=setup:' + setup, 'a=mid:0', 'a=sctp-port:5000', ''].join('\\r\\n') });
const candidate = { type: 'candidate', label: 0, id: '0', candidate: 'candidate:7 1 tcp 1 127.0.0.1 9 typ host tcptype active' };
export default async function ({ client, count }) {
  client.onMessage('candidate', ({ candidate, id }) => count('candidates', Number(/^candidate:/.test(candidate) && id === '0')));
  const [answered, called] = [client.waitForMessage('answer'), client.waitForMessage('offer')];
  await client.sendTo('browser', 'offer', describe('offer', 'actpass'));
  count('answers', Number(/a=setup:active/.test((await answered).sdp)));
  count('offers', Number(/a=setup:actpass/.test((await called).sdp)));
  await client.sendTo('browser', 'answer', describe('answer', 'active'));
  await client.sendTo('browser', 'candidate', candidate);
}`;

test('the real PeerJS client and a simulated one answer each other', { skip }, async (t) => {
  const { url, port } = await realServer(t, 'peerjs');
  // Without this, Chromium announces a name for its address on the local network.
  const browser = await openBrowser(t, ['--disable-features=WebRtcHideLocalIpsWithMdns']);
  const page = await browser.newPage();
  await page.goto(
    await listen(
      t,
      createServer((_, response) => response.end('PeerJS')),
    ),
  );
  await page.addScriptTag({ path: join(ROOT, 'node_modules/peerjs/dist/peerjs.min.js') });
  await page.evaluate(async (port) => {
    const peer = new globalThis.Peer('browser', { host: '127.0.0.1', port, config: { iceServers: [] } });
    const calls = (globalThis.calls = []);
    peer.on('connection', ({ peer: caller, peerConnection }) => {
      calls.push(peerConnection);
      peerConnection.addEventListener('signalingstatechange', () => {
        if (peerConnection.signalingState === 'stable') calls.push(peer.connect(caller).peerConnection);
      });
    });
    await new Promise((resolve) => peer.on('open', resolve));
  }, port);

  const scenario = tempFile('browser.mjs', SCENARIO);
  const { trial } = await study({ protocol: 'peerjs', url, scenario, n: 1, duration: '2s' });
  const { answers, offers, candidates } = trial.counters;
  assert.deepEqual([trial.errors, answers.count, offers.count], [[], 1, 1]);
  t.diagnostic(`the browser sent ${candidates.count} candidates`);
  const states = await page.evaluate(() =>
    globalThis.calls.map(({ signalingState, remoteDescription: { type, sdp } }) => [
      signalingState,
      type,
      sdp.includes('a=ice-ufrag:simulated'),
      sdp.includes('a=candidate:7 '),
    ]),
  );
  assert.deepEqual(states, [
    ['stable', 'offer', true, false],
    ['stable', 'answer', true, true],
  ]);
});
