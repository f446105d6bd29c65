import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, read } from './harness.js';

export const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];

/** A block marked `sh` runs anywhere. One marked `console` needs other machines or a server of the reader's. */
export function commandsOn(page) {
  return [...read(ROOT, page).matchAll(/```sh\n([^]*?)```/g)]
    .flatMap(([, block]) => block.replace(/ *\\\n\s*/g, ' ').match(/node run\.js[^#\n]*/g) ?? [])
    .map((command) => command.trim());
}

export const anchorsOn = (page) =>
  [...read(ROOT, page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
