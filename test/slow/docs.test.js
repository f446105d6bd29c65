import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { PAGES, commandsOn } from '../support/docs.js';
import { ROOT, RUN, ownServer, read, tempPath } from '../support/harness.js';

/** The same command at a small size: few clients, briefly, once. A threshold needs time for a reading. */
function shrink(command) {
  if (/ (report|compare) |--help/.test(command)) return command;
  if (command.includes('--stage=')) return command.replace(/--stage=\w+:(\d)\d*/g, '--stage=500ms:$1');
  if (command.includes('--restart-at='))
    return command.replace(/ -n .*/, ' -n 4 --duration=1s --restart-at=500ms');
  const bare = command.replace(
    / (-n |--no-of-connection=|--duration=|--repeat=|--rate=|--streams=|--max-connections=)\S+/g,
    '',
  );
  const lasts =
    /--scenario=(?!reconnect)|--duration/.test(command) && !command.includes('--bytes')
      ? ` --duration=${command.includes('--threshold') ? '1s' : '200ms'}`
      : '';
  const rate = command.includes('--rate=') ? ' --rate=50' : '';
  return `${bare} -n 4${lasts}${rate} ${command.includes(' capacity') ? '--max-connections=4 --hold=1s' : '--repeat=1'}`;
}

describe('the commands in the docs run', { concurrency: 2 }, () => {
  for (const page of PAGES) {
    const commands = commandsOn(page);
    if (commands.length === 0) continue;
    test(page, async (t) => {
      const cwd = tempPath('reader');
      mkdirSync(cwd);
      symlinkSync(join(ROOT, 'docs'), join(cwd, 'docs'));
      writeFileSync(join(cwd, 'users.csv'), /```csv\n([^]*?)```/.exec(read(ROOT, 'docs/own-server.md'))[1]);
      const server = commands.some((command) => command.includes('localhost:8080'))
        ? await ownServer(t)
        : null;
      for (const command of commands) {
        const small = shrink(command)
          .replace('node run.js', `node ${RUN}`)
          .replace('localhost:8080', server?.url)
          .replace('--pid=1234', `--pid=${server?.pid}`);
        const { stdout } = await promisify(execFile)('sh', ['-c', small], { cwd });
        assert.match(stdout, /Report: |"formatVersion"|Usage:/, command);
      }
    });
  }
});
