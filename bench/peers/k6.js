/* global __ENV */
// k6 has no Socket.IO and no closed loop of joins, so one virtual user owns every socket and speaks the framing.
import { WebSocket } from 'k6/experimental/websockets';
import exec from 'k6/execution';

export const options = { scenarios: { join: { executor: 'shared-iterations', maxDuration: '10m' } } };

const LOGIN = '420["easyrtcAuth",{"msgType":"authenticate","msgData":{"apiVersion":"1.1.1-beta"}}]';

export default function () {
  const clients = Number(__ENV.CLIENTS);
  let [started, joined, updates, seen] = [0, 0, 0, -1];

  function join() {
    if (started++ >= clients) return;
    const socket = new WebSocket(`${__ENV.URL.replace('http', 'ws')}/socket.io/?EIO=4&transport=websocket`);
    socket.onmessage = ({ data }) => {
      if (data.startsWith('42')) {
        updates++;
        socket.send(`43${data.slice(2, data.indexOf('['))}[{"msgType":"ack"}]`);
      } else if (data === '2') socket.send('3');
      else if (data[0] === '0') socket.send('40');
      else if (data.startsWith('40')) socket.send(LOGIN);
      else if (data.startsWith('430')) {
        joined++;
        join();
      }
    };
  }

  for (let lane = 0; lane < Number(__ENV.CONCURRENCY); lane++) join();
  setInterval(() => {
    if (joined === clients && seen === updates) exec.test.abort(`updates=${updates}`);
    seen = updates;
  }, 500);
}
