/** The server that `monitor -- COMMAND` starts. */
import { openAgents } from './agents.js';
import { launch } from './launch.js';

/** @param {string[]} words a program and its arguments, or one command line for the shell */
export async function startMonitored(words) {
  const agents = await openAgents();
  const shell = words.length === 1 && /\s/.test(words[0]);
  /** @type {(env: object, stderr: 'pipe' | 'inherit') => ReturnType<typeof launch>} */
  const start = (env, stderr) =>
    launch(
      words,
      { shell, stdio: ['inherit', 'inherit', stderr], env: { ...process.env, ...env } },
      { agents },
    );
  let server = start(agents.env, 'pipe');
  let isStopped = false;
  server.child.process.stderr?.pipe(process.stderr);
  /** @type {Promise<null>} */
  const refused = new Promise((resolve) => agents.watchOutput(server.child.process, () => resolve(null)));

  async function runToEnd() {
    if (!(await Promise.race([refused, server.child.ended]))) {
      await server.stop();
      agents.noteSandbox();
      process.stderr.write("Node's permission model keeps the agent out, so the server starts without it.\n");
      if (!isStopped) server = start({}, 'inherit');
    }
    return { how: await server.child.ended, code: server.child.process.exitCode };
  }

  return {
    pid: server.child.process.pid,
    agents,
    read: () => server.meter.read(false),
    ended: runToEnd(),
    stop() {
      isStopped = true;
      return server.stop().finally(agents.close);
    },
  };
}
