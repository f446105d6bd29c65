/** What a case works with: planted servers, real proxies in front of them, and the command line. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Child } from '../../lib/base/child.js';
import { freePort } from '../../lib/target/command.js';

/** @typedef {ReturnType<typeof openLab>} Lab */
/**
 * @typedef {object} Case
 * @property {string} truth
 * @property {(lab: Lab) => Promise<'cannot tell' | void>} check throws on a wrong verdict
 * @property {boolean} [isQuick] CI runs it
 * @property {string} [needs] a program
 */

const RUN = fileURLToPath(new URL('../../run.js', import.meta.url));
const PLANTED = fileURLToPath(new URL('planted.js', import.meta.url));
const LONGEST_RUN_MS = 600_000;

/** @param {number} port */
async function untilListening(port) {
  for (let tries = 0; tries < 200; tries++, await sleep(50)) {
    const socket = connect(port, '127.0.0.1');
    const isOpen = await once(socket, 'connect').then(Boolean, () => false);
    socket.destroy();
    if (isOpen) return;
  }
  throw new Error(`nothing listens on port ${port}`);
}

export function openLab() {
  const folder = mkdtempSync(join(tmpdir(), 'signalbench-truth-'));
  // Started as root, nginx works as another user.
  chmodSync(folder, 0o755);
  /** @type {Child[]} */
  const children = [];
  let runs = 0;

  /** @type {(name: string, text: string) => string} */
  function file(name, text) {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  }

  /** @type {(program: string, argsFor: (port: number) => string[]) => Promise<string>} */
  async function proxy(program, argsFor) {
    const port = await freePort();
    children.push(new Child(program, argsFor(port), {}));
    await untilListening(port);
    return `--url=127.0.0.1:${port}`;
  }

  return {
    file,

    /** @param {object} faults the flag that has signalbench start a planted server for each trial */
    command: (faults) => `--server-cmd=node ${PLANTED} '${JSON.stringify(faults)}'`,

    /** @param {object} faults starts a planted server that stays up */
    async server(faults) {
      const port = await freePort();
      const child = new Child(process.execPath, [PLANTED, JSON.stringify(faults)], {
        env: { ...process.env, PORT: String(port) },
      });
      children.push(child);
      const ended = child.ended.then((how) => new Error(`the planted server ${how}.${child.lastWords}`));
      const listening = new Promise((resolve) =>
        child.process.stdout?.on('data', (text) => /^listening$/m.test(text) && resolve(null)),
      );
      const outcome = await Promise.race([listening, ended]);
      if (outcome instanceof Error) throw outcome;
      return { port, url: `--url=127.0.0.1:${port}`, pid: `--pid=${child.process.pid}` };
    },

    /**
     * @param {number[]} ports
     * @param {{ upstream?: string, location?: string, passesUpgrade?: boolean }} [settings]
     */
    nginx: (ports, { upstream = '', location = '', passesUpgrade = true } = {}) =>
      proxy('nginx', (port) => {
        const upgrade = 'proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection "upgrade";';
        const paths = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
          (kind) => `${kind}_temp_path ${folder}/${kind};`,
        );
        const config = `daemon off; pid ${folder}/nginx.pid; events {} http { access_log off; ${paths.join(' ')}
          upstream app { ${upstream} ${ports.map((each) => `server 127.0.0.1:${each};`).join(' ')} }
          server { listen 127.0.0.1:${port}; location / {
            proxy_pass http://app; proxy_http_version 1.1; ${passesUpgrade ? upgrade : ''} ${location} } } }`;
        return ['-e', 'stderr', '-c', file('nginx.conf', config)];
      }),

    /** @type {(backend: number, settings: { maxconn?: number, tunnel?: string }) => Promise<string>} */
    haproxy: (backend, { maxconn = 1000, tunnel = '1h' }) =>
      proxy('haproxy', (port) => {
        const timeouts = `  timeout connect 5s\n  timeout client 1m\n  timeout server 1m\n  timeout tunnel ${tunnel}`;
        const config = `global\n  maxconn ${maxconn}\nlisten app\n  mode http\n${timeouts}\n  bind 127.0.0.1:${port}\n  server one 127.0.0.1:${backend}\n`;
        return ['-f', file('haproxy.cfg', config)];
      }),

    /** @param {string[]} args those with no quotes in them may be several flags in one text */
    async run(...args) {
      const out = join(folder, `run-${++runs}`);
      const words = args.flatMap((text) => (text.startsWith('--server-cmd') ? text : text.split(' ')));
      // Only a case that is about holding waits for it.
      if (['capacity', 'diagnose'].includes(words[0]) && !words.some((word) => word.startsWith('--hold=')))
        words.push('--hold=0s');
      /** @type {{ code: number, stdout: string, stderr: string }} */
      const { code, stdout, stderr } = await new Promise((resolve) =>
        execFile(
          process.execPath,
          [RUN, ...words, '--json', `--out=${out}`],
          { timeout: LONGEST_RUN_MS, maxBuffer: 1e8 },
          (error, stdout, stderr) => resolve({ code: Number(error?.code ?? 0), stdout, stderr }),
        ),
      );
      if (!stdout) throw new Error(stderr);
      /** @type {import('../../lib/public.js').Summary} */
      const summary = JSON.parse(stdout);
      const report = readFileSync(join(out, 'report.md'), 'utf8');
      return {
        code,
        out,
        summary,
        trial: summary.trials[0],
        said: [...summary.findings, ...summary.warnings].join('\n'),
        report,
      };
    },

    async close() {
      await Promise.all(children.map((child) => child.stop()));
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** @type {(summary: import('../../lib/public.js').Summary) => string[]} each as its id, and that of its cause if it has one */
export const problemsOf = ({ problems }) =>
  problems.map(({ id, cause }) => (cause ? `${id}: ${cause.id}` : id));
