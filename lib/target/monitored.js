/** The server that `monitor -- COMMAND` starts. */
import { openAgents } from './agents.js';
import { launch } from './launch.js';

/** @param {string[]} words a program and its arguments, or one command line for the shell */
export async function startMonitored(words) {
  const agents = await openAgents();
  const shell = words.length === 1 && /\s/.test(words[0]);
  const env = { ...process.env, ...agents.env };
  const { child, meter, stop } = launch(words, { shell, stdio: 'inherit', env }, { agents });
  return {
    pid: child.process.pid,
    agents,
    read: () => meter.read(false),
    ended: child.ended.then((how) => ({ how, code: child.process.exitCode })),
    stop: () => stop().finally(agents.close),
  };
}
