/**
 * The tester's own cost: against the server that it loads, and against other tools on the same work.
 * Usage: npm run bench -- [shares] [joins] [messages] [--rounds=3] [--tools=plain,k6,artillery]
 */
import { parseArgs } from 'node:util';
import { compareWithServer } from './shares.js';
import { compareTools, isolateFromNetwork } from './tools.js';

const { values, positionals } = parseArgs({
  options: {
    rounds: { type: 'string', default: '3' },
    tools: { type: 'string', default: 'plain,k6,artillery' },
  },
  allowPositionals: true,
});
const [rounds, tools] = [Number(values.rounds), values.tools.split(',')];

/** @type {Record<string, () => Promise<void>>} */
const PARTS = {
  shares: () => compareWithServer(rounds),
  joins: () => compareTools('joins', tools, rounds),
  messages: () => compareTools('messages', tools, rounds),
};
const unknown = positionals.find((name) => !Object.hasOwn(PARTS, name));
if (unknown) throw new Error(`Choose from ${Object.keys(PARTS).join(', ')}, not ${unknown}`);

if (tools.includes('artillery')) isolateFromNetwork();
for (const name of positionals.length > 0 ? positionals : Object.keys(PARTS)) await PARTS[name]();
