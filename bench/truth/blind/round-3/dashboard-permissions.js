// Every message parses the permissions of everyone online again, whatever their room, which uses up the
// CPU.
import { serve } from './ws-base.js';

const policy = JSON.stringify(
  Array.from({ length: 600 }, (_, id) => ({ panel: `panel-${id}`, rights: ['read'] })),
);

function refreshPermissions() {
  for (const client of server.clients) client.panelCount = JSON.parse(policy).length;
}

const server = serve({ onMessage: refreshPermissions });
