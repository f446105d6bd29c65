/** A server's figures in the Prometheus text format, under the names that prom-client uses, or Micrometer. */

/** @typedef {import('./process-tree.js').Reading} Reading */

/** @typedef {{ field: Exclude<keyof Reading, 'byProcess'>, name: string, label?: string, scale?: number, takesWorst?: boolean }} Metric */

/** @type {Metric[]} */
const METRICS = [
  { field: 'cpuSeconds', name: 'process_cpu_seconds_total' },
  { field: 'rssBytes', name: 'process_resident_memory_bytes' },
  { field: 'heapBytes', name: 'nodejs_heap_size_used_bytes' },
  { field: 'loopDelayMs', name: 'nodejs_eventloop_lag_seconds', scale: 1000, takesWorst: true },
  { field: 'bytesRead', name: 'signalbench_read_bytes_total' },
  { field: 'bytesWritten', name: 'signalbench_written_bytes_total' },
  { field: 'pendingAcks', name: 'signalbench_pending_acks' },
  { field: 'queuedBytes', name: 'signalbench_queued_bytes' },
  { field: 'gcSeconds', name: 'signalbench_gc_seconds_total' },
  { field: 'busiestCpuSeconds', name: 'signalbench_busiest_cpu_seconds_total' },
  { field: 'starvedSeconds', name: 'signalbench_starved_seconds_total' },
  { field: 'processes', name: 'signalbench_processes' },
];
/** @type {Metric[]} read where the names above are missing */
const MICROMETER = [
  { field: 'cpuSeconds', name: 'process_cpu_time_ns_total', scale: 1e-9 },
  { field: 'cpuSeconds', name: 'process_cpu_time_seconds_total' },
  { field: 'rssBytes', name: 'process_memory_rss_bytes' },
  { field: 'heapBytes', name: 'jvm_memory_used_bytes', label: 'area="heap"' },
  { field: 'gcSeconds', name: 'jvm_gc_pause_seconds_sum' },
];
/** prom-client's longest delay includes the step of the timer that measures it. */
const LAG_STEP_MS = 10;
/** A label's value may hold any character, and an exemplar with labels of its own may follow the value. */
const SERIES = /^([\w:]+)(?:[ \t]*\{(?:[^"}]|"(?:[^"\\]|\\.)*")*\}[ \t]*|[ \t]+)(\S+)/;
const LONGEST_LINE = 20_000;

/**
 * A name may carry a prefix.
 * @param {string} text
 * @param {string} name
 * @param {string} [label] that a series must have
 * @returns {number[]} the value of each series
 */
export function valuesOf(text, name, label = '') {
  return text
    .split('\n')
    .filter((line) => line.includes(name) && line.includes(label) && line.length < LONGEST_LINE)
    .map((line) => SERIES.exec(line))
    .filter((match) => match?.[1].endsWith(name))
    .map((match) => Number(match?.[2]))
    .filter((value) => value >= 0 && value < 1e19);
}

/**
 * Series with different labels, such as a cluster's workers, are added up, except that each has its own event loop.
 * @param {string} text
 * @returns {Reading}
 */
export function parseMetrics(text) {
  /** @type {Reading} */
  const reading = {};
  for (const { field, name, label, scale = 1, takesWorst } of [...METRICS, ...MICROMETER]) {
    const values =
      field in reading ? [] : valuesOf(text, name, label).filter((value) => value * scale < 1e15);
    if (values.length > 0)
      reading[field] = scale * values.reduce((a, b) => (takesWorst ? Math.max(a, b) : a + b));
  }
  return reading;
}

/**
 * Reads one scrape after another, for the figures that take two.
 * @returns {(text: string) => Reading}
 */
export function followMetrics() {
  let last = { atMs: performance.now(), longestLags: '' };
  let usedSeconds = 0;
  return (text) => {
    const reading = parseMetrics(text);
    const atMs = performance.now();
    // The plain gauge is the lag at the scrape. This one is the longest since the last, or in an old prom-client ever.
    const lags = valuesOf(text, 'nodejs_eventloop_lag_max_seconds');
    if (lags.length > 0 && lags.join() !== last.longestLags)
      reading.loopDelayMs = Math.max(reading.loopDelayMs ?? 0, 1000 * Math.max(...lags) - LAG_STEP_MS);
    // An older Micrometer gives only the share of the machine that was used since the last scrape.
    const [[share], [cores]] = [valuesOf(text, 'process_cpu_usage'), valuesOf(text, 'system_cpu_count')];
    if (reading.cpuSeconds === undefined && share <= 1 && cores > 0)
      reading.cpuSeconds = usedSeconds += (share * cores * (atMs - last.atMs)) / 1000;
    last = { atMs, longestLags: lags.join() };
    return reading;
  };
}

/** @param {Reading} reading */
export function formatMetrics(reading) {
  return METRICS.map(({ field, name, scale = 1 }) => {
    const value = reading[field];
    const type = name.endsWith('_total') ? 'counter' : 'gauge';
    return value == null ? '' : `# TYPE ${name} ${type}\n${name} ${value / scale}\n`;
  }).join('');
}
