#!/usr/bin/env node
// Nothing is imported before this check, since an unsupported Node may fail on the import itself.
const [major, minor] = process.versions.node.split('.').map(Number);
if (major > 22 || (major === 22 && minor >= 12) || (major === 20 && minor >= 19)) {
  const { main } = await import('./lib/cli/main.js');
  await main(process.argv.slice(2));
} else {
  console.error(
    `signalbench: this is Node ${process.versions.node}; install Node 22.12 or later, or Node 20 from 20.19 on`,
  );
  process.exitCode = 2;
}
