/** The server that `monitor -- COMMAND` starts. */
import { Child, signalProcess } from '../base/child.js';
import { openAgents, withAgents } from './agents.js';
import { listTree, watchProcess } from './process-tree.js';

const STOP_GRACE_MS = 5000;

/** @param {string[]} words a program and its arguments, or one command line for the shell */
export async function startMonitored([program, ...args]) {
  const agents = await openAgents();
  const child = new Child(program, args, {
    shell: args.length === 0 && /\s/.test(program),
    stdio: 'inherit',
    env: { ...process.env, ...agents.env },
  });
  const { pid } = child.process;
  const read = withAgents(watchProcess(Number(pid)), agents);
  return {
    pid,
    agents,
    read: () => read(false),
    ended: child.ended.then((how) => ({ how, code: child.process.exitCode })),
    async stop() {
      const tree = pid && child.process.exitCode === null ? await listTree(pid) : [];
      await child.stop(STOP_GRACE_MS);
      for (const member of tree) signalProcess(member, 'SIGKILL');
      agents.close();
    },
  };
}
