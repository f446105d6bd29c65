/** From a place in the code that Node ran to the place in the source that somebody wrote. */
import { readFileSync, statSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { dirname, isAbsolute, resolve } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

/**
 * @typedef {object} Script
 * @property {boolean} isUnmapped a bundle or minified code with no map, where a library looks like the user's code
 * @property {((line: number, column: number) => Original | null) | null} locate null without a map. All count from 0.
 * @typedef {{ path: string, line: number, column: number, name?: string, text?: string }} Original
 */

const MAP_COMMENT = /^\/\/[#@] sourceMappingURL=(\S+)\s*$/gm;
/** What esbuild, webpack and Rollup wrap modules in, and the error codes of an inlined ws. */
const BUNDLED = /\b(__commonJS|__webpack_require__|getDefaultExportFromCjs)\b|\bWS_ERR_UNEXPECTED_RSV_2_3\b/;
const MINIFIED = { lineLength: 2000, functions: 10 };
const MOST_KEPT = 200;

/** @type {Map<string, { version: string, script: Script }>} a bundle's map is slow to read, and is asked for often */
const kept = new Map();

/** @param {string} path */
export function readText(path) {
  try {
    return statSync(path).isFile() ? readFileSync(path, 'utf8') : '';
  } catch {
    return '';
  }
}

/**
 * @param {string} path
 * @param {string} cwd the server's
 * @param {string} [inlineMap] that of the code which ran in the file's place
 * @returns {Script}
 */
export function openScript(path, cwd, inlineMap) {
  const version = inlineMap ?? `${cwd} ${modifiedAt(path)}`;
  const known = kept.get(path);
  if (known?.version === version) return known.script;
  const text = readText(path);
  const url = inlineMap ?? [...text.matchAll(MAP_COMMENT)].at(-1)?.[1];
  // A build may write its map and leave out the comment.
  const locate = readMap(url ?? `${pathToFileURL(path)}.map`, path, cwd);
  const script = { locate, isUnmapped: !locate && (BUNDLED.test(text) || text.split('\n').some(isMinified)) };
  if (kept.size >= MOST_KEPT) kept.clear();
  kept.set(path, { version, script });
  return script;
}

/** @param {string} line */
const isMinified = (line) =>
  line.length > MINIFIED.lineLength && line.split(/=>|\bfunction\b/).length > MINIFIED.functions;

/** @param {string} path */
function modifiedAt(path) {
  try {
    return statSync(path).mtimeMs;
  } catch {
    return null;
  }
}

/**
 * @param {string} url
 * @param {string} path of the script
 * @param {string} cwd
 * @returns {Script['locate']} null for a map that is missing, damaged or on another machine
 */
function readMap(url, path, cwd) {
  try {
    const [, isBase64, data] = /^data:[^,]*?(;base64)?,(.*)$/.exec(url) ?? [];
    const mapPath = data ? path : fileURLToPath(new URL(url, pathToFileURL(path)));
    const inline = data && (isBase64 ? Buffer.from(data, 'base64').toString() : decodeURIComponent(data));
    const { sourceRoot, sources, sourcesContent, ...payload } = JSON.parse(inline || readText(mapPath));
    const paths = sources.map((/** @type {string} */ source) =>
      resolveSource(sourceRoot ? `${sourceRoot}/${source}` : source, dirname(mapPath), cwd),
    );
    const map = new SourceMap({ ...payload, sources: paths });
    return (line, column) => {
      const entry = /** @type {import('node:module').SourceMapping & { name?: string }} */ (
        map.findEntry(line, column)
      );
      // The compiler's own helpers have no entry, and the search then ends on an earlier line.
      if (!entry.originalSource || entry.generatedLine !== line) return null;
      const { originalSource, originalLine, originalColumn, name } = entry;
      const text = sourcesContent?.[paths.indexOf(originalSource)] ?? undefined;
      return { path: originalSource, line: originalLine, column: originalColumn, name, text };
    };
  } catch {
    return null;
  }
}

/**
 * @param {string} source
 * @param {string} folder of the map
 * @param {string} cwd
 */
function resolveSource(source, folder, cwd) {
  if (source.startsWith('file:')) return fileURLToPath(source);
  // webpack://package/./src/main.ts counts from the project's folder.
  const inProject = isAbsolute(source) ? undefined : /^[\w-]+:\/\/(?:@[^/]*\/)?[^/]*\/(.*)/.exec(source)?.[1];
  return inProject ? resolve(cwd, inProject) : resolve(folder, source);
}
