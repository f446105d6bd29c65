/** A cause in words: the evidence, the one likely reason, and what to do about it. */
import { formatCount, formatMs, formatNumber, formatShare } from '../../base/format.js';
import { namesIn } from '../judge/remedy.js';

/** @typedef {import('../../record/stored-run.js').StoredTrial} StoredTrial */
/** @typedef {import('../../record/stored-run.js').StoredRun['header']} Header */
/** @typedef {import('../measure/utilisation.js').Strain} Strain */

const WORK = { logins: 'login', roomUpdates: 'room update', messages: 'relayed message' };

/**
 * @param {import('../judge/blame.js').Cause} cause
 * @param {StoredTrial} trial
 * @param {Header} header
 */
export function describeCause(cause, trial, header) {
  switch (cause.id) {
    case 'idleTimeout':
      return `They were cut off after ${formatNumber(Math.round(cause.silenceMs / 100) / 10)} s of silence, and so was a new connection that stayed silent, so this is an idle timeout and the server is alive. Set the proxy's limit above the server's heartbeat interval: proxy_read_timeout in nginx, or timeout tunnel in haproxy.`;
    case 'connectionCap':
      if (cause.mayBeRate)
        return `Exactly ${formatCount(cause.clients, 'client')} got in quickly and were still served while the rest were turned away, so this is a connection cap or a rate limit, and not overload. Look for limit_conn and limit_req in nginx, which see all these clients as one address, or a server's maxconn in haproxy. If more get in with a low --rate, it is a rate limit.`;
      return `Exactly ${formatCount(cause.clients, 'client')} got in quickly and were still served while the rest were turned away, so this is a connection cap and not overload. Raise maxconn in haproxy or worker_connections in nginx, which counts two for each client. With no proxy, raise the server's limit on open files.`;
    case 'cutOff':
      return 'The server took a new connection afterwards, so it is alive. It has probably restarted, or a proxy was reloaded; its log will tell.';
    case 'frozen':
      return 'The server did not answer a ping either, so it has frozen. Look for an endless loop, a blocking call or a stopped process.';
    case 'died':
      return 'The server ended during this trial, which cuts every connection.';
    case 'credentials':
      return `The same credentials worked until then, for ${formatCount(cause.clients, 'client')} and up to ${formatMs(cause.untilMs)} into the trial, so they have probably expired. Give some that outlast the run, or one for each client with --users.`;
    case 'splitRoom':
      return 'The room is split between processes: the clients fall into groups that hear each other and nobody else. Send all clients of a room to one process, or let the processes share their rooms.';
    case 'link':
      return `The link that was asked for takes ${formatMs(cause.linkMs)} of that by itself, so no server could stay under ${formatMs(cause.limitMs)}. Give a --threshold that allows for it, such as ${formatMs(cause.linkMs + cause.limitMs)}.`;
    case 'suspended':
      return `The tester itself was suspended for ${formatMs(cause.suspendedMs)}, so this says nothing about the server. Run it again.`;
    case 'tester':
    case 'both':
      return describeTester(cause.strain, trial);
    case 'busy':
      return `The server gave out: it used ${formatShare(cause.strain.serverCores)} of a core while the generator was busy ${formatShare(cause.strain.busyShare)} of the time. ${describeWork(cause.strain, trial, header)} ${cause.strain.isCrowded ? describeCrowding(cause.strain) : ''}`
        .replace(/ {2,}/, ' ')
        .trim();
    case 'crowded':
      return describeCrowding(cause.strain);
    case 'blocked':
      return `The server used only ${formatShare(cause.strain.serverCores)} of a core, yet its event loop stood still, so it makes a blocking call.${trial.profile ? '' : ' --profile names the function.'}`;
    case 'waiting':
      return `The server used only ${formatShare(cause.strain.serverCores)} of a core, so it is not short of CPU. It is probably waiting for something, such as a database, a pool or a listener that calls back late.${trial.profile ? '' : ' --profile shows which event waits.'}`;
    case 'unmeasured':
      return "The generator had time to spare, so the delay is in the server or on the way to it. To tell why, measure the server's CPU with --pid, --metrics-url or --server-cmd.";
  }
}

/** @param {Strain} strain */
const describeCrowding = ({ starvedShare }) =>
  `For ${formatShare(Math.round(100 * starvedShare) / 100)} of the time the server was ready to run while other programs had the cores, so it would do better on a quieter machine.`;

/**
 * @param {Strain} strain
 * @param {StoredTrial} trial
 */
function describeTester({ busyShare, blockedShare, serverCores, isServerBusy }, { params, shards }) {
  const server =
    serverCores === null
      ? ''
      : ` The server used ${formatShare(serverCores)} of a core meanwhile${isServerBusy ? ', so it was at its limit too' : ''}.`;
  const remedy =
    params.connections > shards
      ? ` Use more than ${formatCount(shards, 'worker')} (--workers), or another machine.`
      : '';
  return `The generator gave out: its event loop was busy ${formatShare(busyShare)} and blocked ${formatShare(blockedShare)} of the time, so times and rates reflect the tester.${server}${remedy}`;
}

/**
 * @param {Strain} strain
 * @param {StoredTrial} trial
 * @param {Header} header
 */
function describeWork({ work, mainWork }, { params, profile }, { protocol }) {
  // A profile knows better than these counts, and has a finding of its own.
  if (profile?.slices) return '';
  const what = `Most of its work was ${formatCount(work[mainWork], WORK[mainWork])}.`;
  if (mainWork === 'logins') return `${what} --profile shows what a login spends its time on.`;
  const tweak = protocol.tweaks[mainWork];
  const fewer = !protocol.has.includes('rooms')
    ? 'A lower message rate means fewer'
    : mainWork === 'messages'
      ? 'Smaller rooms or a lower message rate mean fewer'
      : 'Smaller rooms mean fewer';
  return tweak && !hasTweak(params, tweak)
    ? `${what} The ${tweak} tweak makes those cheaper. ${fewer}, and --profile shows whether the server's own code is the cost.`
    : `${what} ${fewer}, and --profile shows where their time goes.`;
}

/**
 * @param {import('../../public.js').Params} params
 * @param {string} tweak with or without parameters
 */
export const hasTweak = (params, tweak) => namesIn(params.tweak).includes(namesIn(tweak)[0]);
