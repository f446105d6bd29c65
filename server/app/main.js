/** The bundled server as a program. Its argument is a ServerConfig, and it writes where it listens to descriptor 3. */
import { writeSync } from 'node:fs';
import { messageOf } from '../../lib/base/errors.js';
import { startServer } from './start.js';

const outcome = await startServer(JSON.parse(process.argv[2])).then(
  ({ port, echo }) => ({ port, echo }),
  (error) => ({ error: messageOf(error) }),
);
writeSync(3, `${JSON.stringify(outcome)}\n`);
