/**
 * What NODE_OPTIONS loads into every Node process of the server's command. It keeps to syntax that any Node reads,
 * so that a Node too old for the agent still runs its server, and the tester learns why there are no figures.
 */
'use strict';

var folder = process.env.SIGNALBENCH_AGENT;
try {
  if (folder && require('worker_threads').isMainThread) require('./agent.js').install(folder);
} catch (error) {
  try {
    var reason = 'Node ' + process.version + ' could not load it (' + String(error).split('\n')[0] + ')';
    require('fs').writeFileSync(folder + '/not-loaded', reason);
    // eslint-disable-next-line no-unused-vars
  } catch (_) {
    // The tester has gone.
  }
}
