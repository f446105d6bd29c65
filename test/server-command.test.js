import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { OWN_SERVER, freePort, listen, study } from './support/harness.js';

const command = (behaviour) => `node ${OWN_SERVER} '${JSON.stringify(behaviour)}'`;
const quick = { n: 4, settle: '0' };
const outcomes = ({ trials }) => trials.map(({ clients, errors }) => errors[0]?.code ?? clients.joined);

test('a command that fails, or a port that is taken, is explained', async (t) => {
  assert.match(
    (await study({ serverCmd: 'echo no licence >&2; exit 4' })).trial.failure,
    /exited with code 4 before it listened.*no licence/,
  );
  const taken = await listen(t, createServer());
  assert.deepEqual(outcomes((await study({ serverCmd: command({}), url: taken })).summary), ['PORT_TAKEN']);
  assert.deepEqual(
    outcomes(
      (await study({ serverCmd: command({}), url: `127.0.0.1:${await freePort()}`, ...quick })).summary,
    ),
    [4],
  );
});
