/** The commands that start each protocol's real server on $PORT and on loopback, for benchmarks and tests. */
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const NAF_VERSION = '0.14.3';
const MODULES = fileURLToPath(new URL('../../node_modules', import.meta.url));
const LOOPBACK = fileURLToPath(new URL('loopback.cjs', import.meta.url));
const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'signalbench');

/** @param {string} word */
const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** Installing networked-aframe needs GitHub, so only its server is taken from the package, once. */
function fetchNaf() {
  const server = join(CACHE, `networked-aframe-${NAF_VERSION}-server.cjs`);
  if (existsSync(server)) return server;
  mkdirSync(CACHE, { recursive: true });
  const cwd = mkdtempSync(join(CACHE, 'fetching-'));
  const inside = 'package/server/socketio-server.js';
  try {
    const options = { cwd, timeout: 120_000 };
    execFileSync(
      'npm',
      ['pack', `networked-aframe@${NAF_VERSION}`, '--ignore-scripts', '--loglevel=error'],
      options,
    );
    execFileSync('tar', ['xzf', `networked-aframe-${NAF_VERSION}.tgz`, inside], options);
    renameSync(join(cwd, inside), server);
  } finally {
    rmSync(cwd, { recursive: true, force: true });
  }
  return server;
}

const COMMANDS = {
  easyrtc: () => `node ${quoted(join(MODULES, '../run.js'))} serve --port=$PORT`,
  peerjs: () => `node ${quoted(join(MODULES, 'peer/dist/bin/peerjs.js'))} --host 127.0.0.1`,
  'y-webrtc': () => `node -r ${quoted(LOOPBACK)} ${quoted(join(MODULES, 'y-webrtc/bin/server.js'))}`,
  naf: () => `env NODE_PATH=${quoted(MODULES)} node -r ${quoted(LOOPBACK)} ${quoted(fetchNaf())}`,
};

export const PROTOCOLS = /** @type {(keyof typeof COMMANDS)[]} */ (Object.keys(COMMANDS));

/**
 * @param {keyof typeof COMMANDS} protocol
 * @param {string} [flags] the server's own
 * @returns {string} a command for a shell, or for `--server-cmd`
 */
export const serverCommand = (protocol, flags = '') => `${COMMANDS[protocol]()} ${flags}`.trim();
