// A preload for servers that have no setting for their host, and would listen on every interface.
const { Server } = require('node:net');

const { listen } = Server.prototype;
Server.prototype.listen = function (/** @type {any[]} */ ...args) {
  const isBarePort = /^\d+$/.test(String(args[0])) && typeof args[1] !== 'string';
  return listen.apply(
    this,
    /** @type {any} */ (isBarePort ? [args[0], '127.0.0.1', ...args.slice(1)] : args),
  );
};
