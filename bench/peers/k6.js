/* global __ENV */
// k6 has no Socket.IO and no closed loop of joins, so one virtual user owns every socket and speaks the framing.
import { WebSocket } from 'k6/experimental/websockets';
import exec from 'k6/execution';
import { Trend } from 'k6/metrics';

export const options = { scenarios: { join: { executor: 'shared-iterations', maxDuration: '10m' } } };

const LOGIN = '420["easyrtcAuth",{"msgType":"authenticate","msgData":{"apiVersion":"1.1.1-beta"}}]';
const delivery = new Trend('delivery', true);

export default function () {
  const { clients, concurrency, messages, rate } = JSON.parse(__ENV.WORK);
  const sockets = [];
  let [joined, finished, pushes, seen] = [0, 0, 0, -1];

  function talk(socket, sent = 0) {
    if (sent === messages) return finished++;
    const msgData = { sentAt: Date.now(), text: 'x'.repeat(100) };
    const message = { msgType: 'chat', targetRoom: 'default', msgData };
    socket.send(`42${sent + 1}${JSON.stringify(['easyrtcMsg', message])}`);
    setTimeout(() => talk(socket, sent + 1), 1000 / rate);
  }

  function join() {
    if (joined === clients)
      sockets.forEach((socket, index) => setTimeout(() => talk(socket), (1000 * index) / rate / clients));
    if (sockets.length === clients) return;
    const socket = new WebSocket(`${__ENV.URL.replace('http', 'ws')}/socket.io/?EIO=4&transport=websocket`);
    sockets.push(socket);
    socket.onmessage = ({ data }) => {
      if (data.startsWith('42')) {
        const at = data.indexOf('[');
        pushes++;
        socket.send(`43${data.slice(2, at)}[{"msgType":"ack"}]`);
        if (data.startsWith('["easyrtcMsg"', at))
          delivery.add(Date.now() - JSON.parse(data.slice(at))[1].msgData.sentAt);
      } else if (data === '2') socket.send('3');
      else if (data[0] === '0') socket.send('40');
      else if (data.startsWith('40')) socket.send(LOGIN);
      else if (data.startsWith('430[')) {
        joined++;
        join();
      }
    };
  }

  for (let lane = 0; lane < concurrency; lane++) join();
  setInterval(() => {
    if (finished === clients && seen === pushes) exec.test.abort(`pushes=${pushes}`);
    seen = pushes;
  }, 1000);
}
