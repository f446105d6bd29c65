/** A server's figures in the Prometheus text format, under the names that prom-client uses. */

/** @typedef {import('./process-tree.js').Reading} Reading */

/** @type {{ field: keyof Reading, name: string, scale?: number, takesWorst?: boolean }[]} */
const METRICS = [
  { field: 'cpuSeconds', name: 'process_cpu_seconds_total' },
  { field: 'rssBytes', name: 'process_resident_memory_bytes' },
  { field: 'heapBytes', name: 'nodejs_heap_size_used_bytes' },
  { field: 'loopDelayMs', name: 'nodejs_eventloop_lag_seconds', scale: 1000, takesWorst: true },
  { field: 'bytesRead', name: 'signalbench_read_bytes_total' },
  { field: 'bytesWritten', name: 'signalbench_written_bytes_total' },
  { field: 'pendingAcks', name: 'signalbench_pending_acks' },
  { field: 'gcSeconds', name: 'signalbench_gc_seconds_total' },
  { field: 'busiestCpuSeconds', name: 'signalbench_busiest_cpu_seconds_total' },
  { field: 'starvedSeconds', name: 'signalbench_starved_seconds_total' },
  { field: 'processes', name: 'signalbench_processes' },
];
/** A label's value may hold any character, and an exemplar with labels of its own may follow the value. */
const SERIES = /^([\w:]+)(?:[ \t]*\{(?:[^"}]|"(?:[^"\\]|\\.)*")*\}[ \t]*|[ \t]+)(\S+)/;
const LONGEST_LINE = 20_000;

/**
 * A name may carry a prefix.
 * @param {string} text
 * @param {string} name
 * @returns {number[]} the value of each series
 */
export function valuesOf(text, name) {
  return text
    .split('\n')
    .filter((line) => line.includes(name) && line.length < LONGEST_LINE)
    .map((line) => SERIES.exec(line))
    .filter((match) => match?.[1].endsWith(name))
    .map((match) => Number(match?.[2]))
    .filter((value) => value >= 0 && value < 1e15);
}

/**
 * Series with different labels, such as a cluster's workers, are added up, except that each has its own event loop.
 * @param {string} text
 * @returns {Reading}
 */
export function parseMetrics(text) {
  /** @type {Reading} */
  const reading = {};
  for (const { field, name, scale = 1, takesWorst } of METRICS) {
    const values = valuesOf(text, name);
    if (values.length > 0)
      reading[field] = scale * values.reduce((a, b) => (takesWorst ? Math.max(a, b) : a + b));
  }
  return reading;
}

/** @param {Reading} reading */
export function formatMetrics(reading) {
  return METRICS.map(({ field, name, scale = 1 }) => {
    const value = reading[field];
    const type = name.endsWith('_total') ? 'counter' : 'gauge';
    return value == null ? '' : `# TYPE ${name} ${type}\n${name} ${value / scale}\n`;
  }).join('');
}
