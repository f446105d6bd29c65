/** EasyRTC's own browser client, in Chromium, against servers with the listeners that real ones have. */
import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { Roster } from '../../lib/protocols/easyrtc/roster.js';
import { openBrowser, skip } from '../support/chromium.js';
import { until } from '../support/harness.js';
import { listenWith } from '../tweaks/support/listeners.js';
import { GENERATIONS, require, stageFor } from '../tweaks/support/stage.js';

const TWEAKS = ['stock', 'dedupe', 'broadcast', 'coalesce', 'relay:window=20ms+coalesce', 'rooms'];

/** Starts a login in the page, which then logs what its application is told in `window.told`. */
async function visit(page, stage, generation, name, rooms = ['a']) {
  const { flavour, client } = GENERATIONS[generation];
  stage.app.get('/', (_, response) => response.send('<!doctype html>'));
  await page.goto(stage.url);
  const folderOf = (name) => require.resolve(`${name}/package.json`).replace(/package\.json$/, '');
  for (const path of [`${folderOf(client)}dist/socket.io.js`, `${folderOf(flavour)}api/easyrtc.js`])
    await page.addScriptTag({ path });
  await page.evaluate(
    ([name, rooms]) => {
      const { easyrtc } = window;
      const told = (window.told = []);
      easyrtc.setUsername(name);
      easyrtc.setRoomOccupantListener((room, others) => {
        if (Object.values(others).some(({ username }) => username === name)) told.push('lists itself');
        window.room = room;
      });
      easyrtc.setAcceptChecker((id) => told.push(`rings ${easyrtc.idToName(id)}`));
      easyrtc.setCallCancelled(() => told.push('cancelled'));
      easyrtc.setPeerListener((id, _, text) => told.push(`${easyrtc.idToName(id)} says ${text}`));
      for (const roomName of rooms) easyrtc.roomJoin[roomName] = { roomName };
      window.login = new Promise((resolve) => easyrtc.connect('default', resolve, resolve));
    },
    [name, rooms],
  );
}

const loggedIn = (page) => page.evaluate(() => window.login);
const toldTo = (page) => page.evaluate(() => window.told);
const rosterOf = (page) =>
  page.evaluate(() =>
    Object.values(window.easyrtc.getRoomOccupantsAsMap(window.room) ?? {})
      .map(({ username, presence, apiField }) =>
        [username, presence.status, apiField?.f?.fieldValue].filter(Boolean).join(' '),
      )
      .sort(),
  );

/** Waits for a value, and then for long enough that anything held back would have changed it. */
async function comesTo(read, expected, label) {
  await until(async () => JSON.stringify(await read()) === JSON.stringify(expected), 10_000).catch(() => {});
  await sleep(250);
  assert.deepEqual(await read(), expected, label);
}

for (const generation of [2, 4]) {
  describe(`${GENERATIONS[generation].flavour} in Chromium`, { skip }, () => {
    /** Runs `check` under each tweak. A page that throws fails it. */
    const underEach = (title, choices, check, tweaks = TWEAKS) =>
      test(title, async (t) => {
        const page = await (await openBrowser(t)).newPage();
        const errors = [];
        page.on('pageerror', (error) => errors.push(error));
        for (const tweak of tweaks) {
          const parked = [];
          const setUp = listenWith(choices, { wait: (callback) => parked.push(callback) });
          const stage = await stageFor(t, { generation, tweak, setUp });
          const enter = (...args) => visit(page, stage, generation, ...args);
          await check({ page, stage, enter, parked, tweak });
          assert.deepEqual(errors, [], tweak);
        }
      });

    underEach(
      'a roster follows presence, fields and departures, and a room message arrives',
      {},
      async ({ page, stage, enter, tweak }) => {
        const bob = await stage.logIn('bob');
        await enter('ann');
        await loggedIn(page);
        const cat = await stage.logIn('cat');
        await Promise.all([
          cat.say('hi', { targetRoom: 'a' }),
          cat.setStatus('lunch'),
          cat.setField('a', 'calm'),
        ]);
        bob.socket.close();
        await comesTo(() => rosterOf(page), ['ann', 'cat lunch calm'], tweak);
        await comesTo(() => toldTo(page), ['cat says hi'], tweak);
        await page.evaluate(() => new Promise((resolve) => window.easyrtc.leaveRoom('a', resolve)));
        assert.deepEqual(await page.evaluate(() => window.easyrtc.getRoomsJoined()), {}, tweak);
      },
    );

    underEach(
      'a slow token loses no peer that stock keeps, and the simulated roster agrees',
      { getIceConfig: 'waits' },
      async ({ page, stage, enter, parked, tweak }) => {
        const simulated = new Roster();
        stage.io.once('connection', ({ conn }) =>
          conn.on('packetCreate', ({ data }) => {
            if (/^[23]\d*\[/.test(data))
              simulated.apply(JSON.parse(data.slice(data.indexOf('['))).at(-1).msgData?.roomData);
          }),
        );
        await enter('ann');
        await until(() => parked.length === 1);
        const bob = await stage.connect('bob');
        const login = bob.logIn(['a']);
        await until(() => parked.length === 2);
        await sleep(300);
        parked.shift()();
        const id = await loggedIn(page);
        parked.shift()();
        await login;
        // easyrtc announces a login only once, so there the stock server loses Bob too.
        const isKept = generation === 4 || /broadcast|coalesce/.test(tweak);
        await comesTo(() => rosterOf(page), isKept ? ['ann', 'bob'] : ['ann'], tweak);
        assert.deepEqual(await toldTo(page), [], tweak);
        assert.equal(
          simulated.isRight(await page.evaluate(() => window.room), [{ id }, bob], () => false),
          isKept,
          tweak,
        );
      },
    );

    underEach(
      "a newcomer's offer rings by name, and another room's change does not cancel it",
      {},
      async ({ page, stage, enter, tweak }) => {
        const cat = await stage.logIn('cat', ['b']);
        await enter('ann', ['a', 'b']);
        const id = await loggedIn(page);
        await cat.setStatus('before');
        const bob = await stage.logIn('bob');
        await bob.offer('v=0', { id });
        await cat.setStatus('after');
        await comesTo(() => toldTo(page), ['rings bob'], tweak);
        await bob.leave('a');
        await comesTo(() => toldTo(page), ['rings bob', 'cancelled'], tweak);
      },
    );

    underEach(
      'a listener that joins the room itself leaves the roster as on stock',
      { roomJoin: 'joinsSilently', authenticated: 'sharesBuffer' },
      async ({ page, stage, enter, tweak }) => {
        await enter('ann');
        await loggedIn(page);
        await stage.logIn('bob');
        await comesTo(() => rosterOf(page), generation === 4 ? ['ann', 'bob'] : ['ann'], tweak);
      },
    );

    underEach(
      "the simulated roster equals the browser's after any updates",
      {},
      async ({ page, stage, enter }) => {
        const accepted = new Promise((resolve) => stage.io.once('connection', resolve));
        await enter('ann');
        await loggedIn(page);
        const socket = await accepted;
        const ids = fc
          .subarray(['p', 'q', 'r', 's'])
          .map((some) => Object.fromEntries(some.map((id) => [id, { easyrtcid: id }])));
        const room = fc.oneof(
          fc.record({ roomStatus: fc.constant('leave') }),
          fc.record({ roomStatus: fc.constant('update'), clientList: ids }),
          {
            weight: 4,
            arbitrary: fc.record({
              roomStatus: fc.constant('update'),
              clientListDelta: fc.record({ updateClient: ids, removeClient: ids }, { requiredKeys: [] }),
            }),
          },
        );
        const simulated = new Roster();
        for (const roomData of fc.sample(fc.record({ x: room, y: room }, { requiredKeys: [] }), 200)) {
          const message = JSON.parse(JSON.stringify({ msgType: 'roomData', msgData: { roomData } }));
          await new Promise((resolve) => socket.emit('easyrtcCmd', message, resolve));
          simulated.apply(roomData);
          for (const name of ['x', 'y']) {
            const seen = await page.evaluate(
              (name) => window.easyrtc.getRoomOccupantsAsArray(name) ?? [],
              name,
            );
            assert.ok(
              simulated.isRight(
                name,
                seen.map((id) => ({ id })),
                () => false,
              ),
              JSON.stringify({ roomData, seen }),
            );
          }
        }
      },
      ['stock'],
    );
  });
}
