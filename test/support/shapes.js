import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, cli, read, tempFile, tempPath } from './harness.js';

export const SHAPED = `${process.execPath} ${join(ROOT, 'test/support/shaped-server.cjs')}`;
/** One process of shaped-server.cjs lies between these, and far above them with its ballast. */
export const ONE_PROCESS = [40e6, 115e6];

/** A command that runs `script` as npm's start script. */
export function npmStart(script) {
  const folder = tempPath('app');
  mkdirSync(folder);
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ scripts: { start: script } }));
  return `cd ${folder} && npm start`;
}

export const linesOf = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/** Runs a few clients against a command, and gives the record's samples and notices, and the server's own notes. */
export async function measure(command, flags = [], env = {}) {
  const NOTES = tempFile('notes', '');
  const run = await cli([`--server-cmd=${command}`, '-n', '8', ...flags], { env: { NOTES, ...env } });
  const record = linesOf(read(run.out, 'record.ndjson'));
  const [samples, notices] = ['sample', 'notice'].map((type) => record.filter((line) => line.type === type));
  return { ...run, server: run.trial.server, samples, notices, notes: linesOf(read(NOTES)) };
}
