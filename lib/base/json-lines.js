/**
 * Calls back with each line of JSON that a stream carries. A line that is no JSON object ends the stream.
 * @param {import('node:stream').Readable} stream
 * @param {(message: any) => void} onMessage
 */
export function readJsonLines(stream, onMessage) {
  let partial = '';
  stream.setEncoding('utf8').on('data', (/** @type {string} */ chunk) => {
    const lines = chunk.split('\n');
    lines[0] = partial + lines[0];
    partial = String(lines.pop());
    for (const line of lines) {
      let message;
      try {
        message = { ...JSON.parse(line) };
      } catch {
        return void stream.destroy();
      }
      onMessage(message);
    }
  });
}
