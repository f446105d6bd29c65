/** The `record` command: from a page or HAR files to the folder of a test. */
import { lstatSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../base/errors.js';
import { commandLine, printable } from '../base/format.js';
import { readHar } from '../import/har.js';
import { translate } from '../import/translate.js';
import { readVisits } from '../import/visit.js';
import { collectGiven, parseGiven } from '../plan/given.js';
import { createFolder, describeWriteError } from '../record/folder.js';
import { EXIT } from './exit-codes.js';
import { watchSignals } from './signals.js';
import { printResult } from './stdout.js';

const FILES = ['plan.yaml', 'protocol.mjs', 'scenario.mjs', 'helpers.mjs', 'data.json'];
const USAGE = 'signalbench record http://localhost:3000/room/demo, or signalbench record A.har B.har';

/**
 * @param {string[]} operands
 * @param {import('../public.js').Options} options
 */
export async function record(operands, options) {
  const { out, browser, insecure } = parseGiven(collectGiven('record', options));
  const folder = out ?? 'load';
  const url = pageOf(operands);
  // Both are known before anybody has spent time on a visit.
  createFolder(folder, 'record');
  const taken = FILES.find((name) => lstatSync(join(folder, name), { throwIfNoEntry: false }));
  if (taken)
    throw new UsageError(
      `${folder} already holds ${taken}, which is never overwritten; choose another --out`,
    );

  const takes = [];
  if (url) {
    const { watchVisit } = await import('../import/browser.js');
    const onOpen = () =>
      void process.stderr.write(
        'Use the app in both windows for half a minute, as two people in one room. Then close both.\n',
      );
    takes.push(readVisits(await watchVisit(url, { browser, insecure, signal: watchSignals(), onOpen })));
  }
  for (let at = 0; !url && at < operands.length; at += 2)
    takes.push(readVisits(operands.slice(at, at + 2).map((name) => ({ name, requests: readHar(name) }))));

  const { files, lines, secrets, origin } = translate(takes);
  try {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text, { flag: 'wx' });
  } catch (error) {
    throw new UsageError(`${describeWriteError(folder, error)}; choose another --out`);
  }
  const next = [
    `--plan=${join(folder, 'plan.yaml')}`,
    `--url=${origin}`,
    ...secrets.map((name) => `--credential=${name}=VALUE`),
  ];
  const ending = ['', `Wrote ${Object.keys(files).join(', ')} to ${folder}.`, `Next: ${commandLine(next)}`];
  printResult([...lines, ...ending].map((line) => `${printable(line)}\n`).join(''));
  return EXIT.passed;
}

/**
 * @param {string[]} operands
 * @returns {URL | null} null for files
 */
function pageOf(operands) {
  const [first] = operands;
  if (!first) throw new UsageError(`record takes a page or two HAR files: ${USAGE}`);
  const address = /^(localhost|[\w.-]+:\d+)(\/|$)/.test(first) ? `http://${first}` : first;
  if (/^\w+:\/\//.test(address)) {
    if (operands.length === 1 && /^https?:/.test(address) && URL.canParse(address)) return new URL(address);
    throw new UsageError(`record takes the address of one page, as a browser shows it: ${USAGE}`);
  }
  if (operands.length % 2 === 0) return null;
  throw new UsageError(
    'One browser alone does not show what reaches the others. Give HAR files in pairs, from two browsers that were in one room at the same time, or run "signalbench record URL"',
  );
}
