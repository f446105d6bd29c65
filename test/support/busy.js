/** Runs busy-server.cjs, as it is or built, and asks its profile about each event. */
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { WebSocket } from 'ws';
import { SCHEMAS } from '../../lib/record/schema.js';
import { ROOT, read, tempPath } from './harness.js';
import { diagnoseProfile, target } from './targets.js';

const SOURCE = read(ROOT, 'test/support/busy-server.cjs');
/** A library that works in later callbacks, as bcryptjs does, or at once. */
const STEPPER = `exports.hashInSteps = function hashInSteps(rounds, done) {
  setImmediate(function step() {
    for (let left = 10000; left > 0; left--) JSON.stringify({ left });
    if (rounds > 1) hashInSteps(rounds - 1, done);
    else done();
  });
};
exports.hashAtOnce = function hashAtOnce() {
  for (let left = 30000; left > 0; left--) JSON.stringify({ left });
};`;

export const lineOf = (mark) => 1 + SOURCE.split('\n').findIndex((line) => line.includes(`/* ${mark} */`));

/** A folder with the server as `file`, and its libraries. */
export function project(file) {
  const folder = tempPath('project');
  for (const each of ['src', 'node_modules/stepper']) mkdirSync(join(folder, each), { recursive: true });
  for (const name of ['ws', 'socket.io'])
    symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name));
  writeFileSync(join(folder, 'node_modules/stepper/index.js'), STEPPER);
  writeFileSync(join(folder, 'package.json'), '{}');
  writeFileSync(join(folder, file), SOURCE);
  return folder;
}

/** The diagnosis after one of 40 clients has sent each event so many times, one after the other. */
export async function profile(t, folder, command, library, counts) {
  const server = await target(t, { serverCmd: `cd ${folder} && ${command} ${library}`, profile: true });
  const origin = (await server.ready).origin.replace('localhost', '127.0.0.1');
  const isPlain = library === 'ws';
  const open = async () => {
    const socket = new WebSocket(isPlain ? origin : `${origin}/socket.io/?EIO=4&transport=websocket`);
    t.after(() => socket.on('error', () => {}).terminate());
    await once(socket, isPlain ? 'open' : 'message');
    if (!isPlain) await once((socket.send('40'), socket), 'message');
    return socket;
  };
  const [sender] = await Promise.all(Array.from({ length: 40 }, open));
  let onDone;
  sender.on('message', (text) => String(text).includes('done') && onDone());
  for (const [type, count] of Object.entries(counts)) {
    for (let left = count; left > 0; left--) {
      sender.send(isPlain ? JSON.stringify({ type }) : `42["${type}"]`);
      await new Promise((resolve) => (onDone = resolve));
    }
  }
  // As one slice, all of the profile is judged, and not only the part in which this machine was busiest.
  const { slices, ...rest } = SCHEMAS.profile.parse(
    JSON.parse(JSON.stringify(await server.saveProfile(tempPath('profile')))),
  );
  const whole = {
    ...slices[0],
    charges: slices.flatMap(({ charges }) => charges.map(([site, cpuMs]) => [site, cpuMs, 0, 0])),
  };
  return diagnoseProfile({ ...rest, slices: [whole] });
}

/** A diagnosis lists ten functions, so each of these must cost far more than the connections and the other sends. */
export const EVERY_EVENT = { join: 45, shout: 240, copy: 10, login: 26, check: 40, scan: 35, whisper: 50 };

/** Whatever built the server, each event's cost is found in `file`. */
export function assertFindsEachLine({ functions, events }, file, library) {
  const place = (each) => `${each?.name} ${each?.file}:${each?.line}`;
  const topOf = (event) =>
    functions.find((each) => each.event === event && each.name !== 'done') ??
    assert.fail(JSON.stringify([event, functions]));
  const [joins, shouts, copies, logins, scans] = ['join', 'shout', 'copy', 'login', 'scan'].map(topOf);
  assert.deepEqual(
    {
      join: [joins.owner, place(joins), place(joins.callers[0])],
      shout: [shouts.owner, place(shouts.callers[0]), shouts.callers[1]?.name],
      copy: [copies.owner, place(copies)],
      login: [logins.owner, logins.name, logins.file, place(logins.callers[0])],
      scan: [scans.owner, place(scans)],
      check: [topOf('check').name, topOf('check').call],
      whisper: functions.find(({ name }) => name === 'reply')?.owner,
      joins: events.find(({ name }) => name === 'join')?.count,
    },
    {
      join: ['own', `logRooms ${file}:${lineOf('helper')}`, `onJoin ${file}:${lineOf('logs')}`],
      shout: ['fan-out', `shout ${file}:${lineOf(`${library} sends`)}`, 'onShout'],
      copy: ['own', `onCopy ${file}:${lineOf('copies')}`],
      login: ['library', 'step', 'stepper/index.js', `onLogin ${file}:${lineOf('hashes')}`],
      scan: ['own', `'scan' handler ${file}:${lineOf('nameless')}`],
      check: ['onCheck', { name: 'hashAtOnce', line: lineOf('checks') }],
      whisper: 'own',
      joins: library === 'ws' ? undefined : EVERY_EVENT.join,
    },
  );
}
