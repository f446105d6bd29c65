/**
 * What NODE_OPTIONS loads into every Node process of the server's command. It keeps to syntax that any Node reads,
 * so that a Node too old for the agent still runs its server, and the tester learns why there are no figures.
 */
'use strict';

var folder = process.env.SIGNALBENCH_AGENT || '';

function install() {
  try {
    require('./agent.js').install(folder);
  } catch (error) {
    try {
      var reason = 'Node ' + process.version + ' could not load it (' + String(error).split('\n')[0] + ')';
      require('fs').writeFileSync(folder + '/not-loaded', reason);
      // eslint-disable-next-line no-unused-vars
    } catch (_) {
      // The tester has gone.
    }
  }
}

/** Most worker threads serve nothing, and are spared the cost of loading the agent. */
function installAtListen() {
  var prototype = require('net').Server.prototype;
  var listen = prototype.listen;
  var isInstalled = false;
  prototype.listen = function () {
    if (isInstalled) return listen.apply(this, /** @type {any} */ (arguments));
    isInstalled = true;
    var outermost = prototype.listen;
    prototype.listen = listen;
    install();
    // What the server's own libraries have put around this function stays around the agent's.
    listen = prototype.listen;
    prototype.listen = outermost;
    return listen.apply(this, /** @type {any} */ (arguments));
  };
}

if (folder && 'permission' in process && process.permission)
  process.stderr.write("signalbench's agent stays out of a process under Node's permission model.\n");
else if (folder && require('worker_threads').isMainThread) install();
else if (folder) installAtListen();
