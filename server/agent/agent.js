/**
 * The agent: it measures and tweaks a Node server from inside its process, and answers the tester over a socket in a
 * private folder. It lies dormant in a process that serves nothing, such as npm.
 * It must not import node:cluster, which fixes its scheduling policy as it loads, before the server has set one.
 */
import { subscribe } from 'node:diagnostics_channel';
import { readFileSync } from 'node:fs';
import { Server, connect } from 'node:net';
import { join } from 'node:path';
import { isMainThread } from 'node:worker_threads';
import { messageOf } from '../../lib/base/errors.js';
import { readJsonLines } from '../../lib/base/json-lines.js';
import { watchGauges } from './gauges.js';
import { onEasyrtc, onSocketIo } from './libraries.js';
import { readLiveBytes, startProfiler } from './profiler.js';
import { writeSnapshot } from './snapshot.js';
import { offerProfileAt } from './stuck.js';
import { OWN_TRAFFIC } from './traffic.js';
import { blameHangs, blameTweaks, reportFault } from './tweak-faults.js';
import { tweakAtListen, tweakWs } from './tweaks.js';

/**
 * @typedef {object} AgentConfig what the tester leaves in the folder, as config.json
 * @property {string} socketPath
 * @property {import('../../lib/plan/tweak-specs.js').TweakPart[]} tweaks those that change EasyRTC
 * @property {import('../../lib/plan/tweak-specs.js').TweakPart[]} wsTweaks
 * @property {number | null} hangMs how long a user's tweak may hold the event loop; null not to watch for that
 */

/** @param {string} folder */
export function install(folder) {
  /** @type {AgentConfig} */
  const { socketPath, tweaks, wsTweaks, hangMs } = JSON.parse(
    readFileSync(join(folder, 'config.json'), 'utf8'),
  );
  const gauges = watchGauges(wake);
  /** @type {import('node:net').Socket | undefined} */
  let tester;
  /** @type {ReturnType<typeof startProfiler> | null} */
  let profiler = null;

  const stopProfiler = () => {
    const running = profiler;
    profiler = null;
    return running?.stop();
  };
  /** @type {Record<string, (argument: any) => unknown>} */
  const requests = {
    stats: (isExact) => ({ reading: gauges.read(isExact), turns: profiler?.takeTurns() }),
    liveBytes() {
      const measure = () => ({ bytes: readLiveBytes(), heap: profiler?.readHeap(), cwd: process.cwd() });
      return gauges.unwatched(() => (profiler ? profiler.unwatched(measure) : measure()));
    },
    snapshot: ({ path, most }) =>
      gauges.unwatched(() => {
        // Only what is alive counts against the bound.
        readLiveBytes();
        return { isWritten: writeSnapshot(path, most), cwd: process.cwd() };
      }),
    startProfile({ stuckPath, ...options }) {
      gauges.unwatched(() => {
        stopProfiler();
        if (stuckPath && isMainThread) offerProfileAt(stuckPath, stopProfiler);
        profiler = startProfiler(options);
      });
      return true;
    },
    stopProfile: () => gauges.unwatched(stopProfiler),
  };

  /** @param {object} message */
  const send = (message) => tester?.write(`${JSON.stringify(message)}\n`);

  function wake() {
    if (tester) return;
    gauges.start();
    tester = connect(socketPath).unref();
    tester.on('error', () => {});
    tester.on('close', () => answer({ request: 'stopProfile' }));
    readJsonLines(tester, answer);
    send({ pid: process.pid });
  }

  /** @param {{ id?: number, request: string, argument?: unknown }} message */
  function answer({ id, request, argument }) {
    try {
      send({ id, result: requests[request](argument) });
    } catch (error) {
      send({ id, error: messageOf(error) });
    }
  }

  const { listen } = Server.prototype;
  Server.prototype.listen = function (/** @type {any[]} */ ...args) {
    wake();
    return listen.apply(this, /** @type {any} */ (args));
  };
  // These may be handed their connections, or take them outside Node's own sockets, and so never listen.
  onSocketIo(wake);
  subscribe(OWN_TRAFFIC, wake);

  if (wsTweaks.length > 0) {
    tweakWs(wsTweaks, {
      onDone() {
        wake();
        send({ isWsTweaked: true });
      },
      onFault: (message) => reportFault(folder, message),
    });
    let hasBatched = false;
    subscribe('signalbench-tweaks.batch', () => {
      if (!hasBatched) send({ hasBatched: (hasBatched = true) });
    });
  }

  onEasyrtc((easyrtc) => {
    // The watching thread runs in the stock variant too, so that the variants' memory stays comparable.
    if (hangMs) blameHangs(tweaks, folder, hangMs);
    if (tweaks.length === 0) return;
    tweakAtListen(easyrtc, tweaks, {
      onStart() {
        wake();
        send({ tweaks: 'installing' });
        blameTweaks(tweaks, folder);
      },
      onDone: () => send({ tweaks: 'installed' }),
      onFault: (message) => reportFault(folder, message),
    });
  });
}
