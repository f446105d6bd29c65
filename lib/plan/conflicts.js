/** Combinations of options that cannot work, refused before any load. */
import { UsageError } from '../base/errors.js';
import { isBaseline, traitsOf } from '../channels/traits.js';
import { SWEEPS } from './options.js';

export const REPLACED_BY_STAGES = [
  'no-of-connection',
  'no-of-concurrent-connections',
  'rate',
  'duration',
  'bytes',
];

/**
 * @param {import('./given.js').Given} given what the user gave, without any defaults
 * @param {Record<string, any>} values
 */
export function refuseConflicts(given, values) {
  const first = (/** @type {string[]} */ ...flags) => flags.find((flag) => given.has(flag));
  const own = first('url', 'server-cmd');
  const bundledOnly = first('server', 'host');
  const ownOnly = first('pid', 'metrics-url', 'path', 'namespace', 'socket-io', 'cert', 'proxy', 'parser');
  const baseline = values.channel.find(isBaseline);

  /** @type {[unknown, string][]} */
  const rules = [
    [
      first('stage') && first(...REPLACED_BY_STAGES),
      `--stage says how many clients there are and for how long, in place of --${first(...REPLACED_BY_STAGES)}; give one of them`,
    ],
    [
      first('rate') && first('no-of-concurrent-connections'),
      '--rate (open loop) replaces -c (closed loop); give one of them',
    ],
    [
      own && bundledOnly,
      `--${bundledOnly} is for the bundled server, and --${own} names your own; give one of them`,
    ],
    [
      first('tweak') && first('url') && !first('server-cmd'),
      '--tweak is for the bundled server, or for yours when --server-cmd starts it; a server that already runs cannot be changed',
    ],
    [
      first('profile') && first('url') && !first('server-cmd', 'metrics-url'),
      '--profile needs to be inside the server; start it with --server-cmd, or with "signalbench monitor -- COMMAND" and give --metrics-url',
    ],
    [
      first('label') && values.labels.length !== values.serverCommands.length,
      `--label names each --server-cmd in order, and there are ${values.labels.length} for ${values.serverCommands.length}; give one for each`,
    ],
    [
      new Set(values.labels).size < values.labels.length,
      '--label: two servers have the same name; change one',
    ],
    [
      baseline && values.serverCommands.length > 1,
      `a repeated --server-cmd compares signaling servers, which the ${baseline} channel does not use; run them apart`,
    ],
    [first('key') && !first('cert'), '--key is the key of a client certificate; give that with --cert'],
    [
      first('cert') && own && !values.url?.startsWith('https:'),
      '--cert is shown in a TLS handshake, and this server is reached without one; give an https:// address in --url',
    ],
    [
      baseline && first('proxy', 'cert'),
      `--${first('proxy', 'cert')} is for the signaling server, which the ${baseline} channel does not use; run them apart`,
    ],
    [!own && ownOnly, `--${ownOnly} is about your own server; add --url`],
    [
      first('port') && !first('server-cmd'),
      '--port sets $PORT for --server-cmd; the port of a running server goes in --url',
    ],
    [
      first('pid') && first('metrics-url'),
      '--pid and --metrics-url both give CPU and memory; give one of them',
    ],
    [first('pid') && first('server-cmd'), '--server-cmd finds its own process; drop --pid'],
    [first('bytes') && first('duration'), '--bytes and --duration both end a transfer; give one of them'],
    [first('redis') && !first('workers'), '--redis needs --workers, the number of workers to wait for'],
    [first('redis') && first('local-address'), 'with --redis, give --local-address to each worker instead'],
    [
      baseline && first('tweak', 'server'),
      `--${first('tweak', 'server')} changes the signaling server, which the ${baseline} channel does not use; run them apart`,
    ],
    [
      values.channel[0] && first('room-size', 'room'),
      `--${first('room-size', 'room')} does not apply over a channel, where each pair has its own room; drop it`,
    ],
    [
      values.channel.some((/** @type {string} */ channel) => traitsOf(channel).usesIce) &&
        first('ice-server') &&
        first('latency', 'jitter', 'loss', 'bandwidth'),
      'packets through an ICE server would bypass the impaired link; drop --ice-server',
    ],
    [
      values.room?.length > 24 && first('room-size'),
      '--room-size adds a number to --room, which leaves it 24 characters; shorten it',
    ],
    [
      first('impaired') && !first('latency', 'jitter', 'loss', 'bandwidth'),
      '--impaired says who is behind a bad link; say how bad with --bandwidth, --latency, --jitter or --loss',
    ],
    [
      values.impaired.includes(1),
      '--impaired=100% leaves nobody to compare with; drop it to put all behind the link',
    ],
    [values.senders.includes(0), '--senders=0% leaves nobody to send; give more, or use --scenario=join'],
    [
      values.channel[0] && first('impaired', 'senders', 'restart-at', 'rooms'),
      `--${first('impaired', 'senders', 'restart-at', 'rooms')} does not apply over a channel; drop it`,
    ],
    [
      first('restart-at') && first('url') && !first('server-cmd'),
      '--restart-at needs a server that signalbench starts; give its command with --server-cmd',
    ],
    [
      values.rooms.includes('new') && (first('room-size') || values.room?.length > 24),
      '--rooms=new puts each visit alone in a numbered room; drop --room-size, and keep --room to 24 characters',
    ],
    [
      values.loss.some((/** @type {number} */ loss) => loss > 0.5),
      '--loss: nothing connects above 50%; give less',
    ],
  ];
  const broken = rules.find(([isBroken]) => isBroken);
  if (broken) throw new UsageError(broken[1]);
}

/**
 * A search moves the count itself, and `diagnose` chooses its own variants.
 * @param {string} command
 * @param {Record<string, any>} values
 */
export function refuseLists(command, values) {
  if (command !== 'run' && values.connections.length > 1)
    throw new UsageError(
      `${command} takes one -n, the ${command === 'forecast' ? 'count to forecast' : 'first count to try'}`,
    );
  const isList = (/** @type {unknown[]} */ list) => new Set(list.map(String)).size > 1;
  if (
    ['diagnose', 'forecast'].includes(command) &&
    (values.serverCommands.length > 1 || SWEEPS.some(({ key }) => isList(values[key])))
  )
    throw new UsageError(
      `${command} looks at one server under one load; drop the lists, or compare them with capacity`,
    );
}

/**
 * Refuses a gate that could never act, since it would pass for one that had.
 * @param {string} command
 * @param {{ baseline?: string | null, abortOnFail?: boolean }} values
 * @param {ReturnType<typeof import('./thresholds.js').parseThresholds>} thresholds
 * @param {string[]} [notices]
 */
export function refuseIdleGates(command, { baseline, abortOnFail }, { absolute, relative }, notices = []) {
  if (relative.length > 0 && ['capacity', 'diagnose', 'forecast'].includes(command)) {
    throw new UsageError(
      `--threshold "${relative[0].expression}": ${command} changes the load as it goes, so no baseline fits; give a fixed limit`,
    );
  }
  if (baseline && relative.length === 0)
    throw new UsageError(
      "--baseline needs a threshold that uses it, such as 'server.cpuSeconds<baseline+20%'",
    );
  if (!abortOnFail || command !== 'run' || absolute.length > 0) return;
  if (relative.length === 0)
    throw new UsageError("--abort-on-fail needs a threshold to watch, such as --threshold='errorRate<1%'");
  notices.push(
    '--abort-on-fail has nothing to watch: a threshold on the baseline is judged after the last trial.',
  );
}
