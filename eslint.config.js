import js from '@eslint/js';
import globals from 'globals';
import imports from 'eslint-plugin-import-x';

/** Each layer may import from itself and from those that it lists, so imports run one way. */
const LAYERS = {
  'lib/base': [],
  'lib/record': ['lib/base', 'lib/protocols'],
  'lib/plan': ['lib/base', 'lib/record', 'lib/channels', 'server'],
  'lib/import': ['lib/base', 'lib/net', 'lib/plan'],
  'lib/net': ['lib/base'],
  'lib/protocols': ['lib/base', 'lib/net'],
  'lib/channels': ['lib/base', 'lib/net'],
  'lib/target': ['lib/base', 'lib/net', 'lib/plan', 'lib/channels'],
  'lib/generator': ['lib/base', 'lib/net', 'lib/plan', 'lib/record', 'lib/protocols', 'lib/channels'],
  'lib/run': ['lib/base', 'lib/net', 'lib/plan', 'lib/record', 'lib/target', 'lib/channels'],
  'lib/analysis': ['lib/base', 'lib/plan', 'lib/record', 'lib/channels'],
  'lib/report': ['lib/base', 'lib/plan', 'lib/record', 'lib/channels', 'lib/analysis'],
  'lib/outputs': ['lib/base', 'lib/plan', 'lib/record', 'lib/analysis', 'lib/report'],
  server: ['lib/base', 'lib/channels'],
  scenarios: [],
};
const EVERYTHING = [...Object.keys(LAYERS), 'lib/cli', 'lib/commands.js', 'lib/index.js'];
const zones = Object.entries(LAYERS).map(([target, allowed]) => ({
  target,
  from: EVERYTHING.filter((other) => other !== target && !allowed.includes(other)),
}));
/** The steps that explain a result. Each reads only those before it. */
const STEPS = [
  ...['rules.js', 'measure', 'judge', 'search', 'forecast', 'compare', 'advise.js', 'index.js'].map(
    (step) => `lib/analysis/${step}`,
  ),
  ...['text', 'document', 'formats', 'index.js', 'files.js'].map((step) => `lib/report/${step}`),
];
zones.push(...STEPS.slice(0, -1).map((target, at) => ({ target, from: STEPS.slice(at + 1) })));
// The formats that people read see the document, and nothing else.
zones.push({
  target: ['terminal', 'markdown', 'html'].map((name) => `lib/report/formats/${name}.js`),
  from: ['lib/analysis', 'lib/report/text'],
});
// The tweaks are a package of their own, which imports nothing else. A plan reads what they declare.
zones.push({ target: 'server/tweaks', from: ['lib'] });

export default [
  { ignores: ['reports/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    plugins: { 'import-x': imports },
    rules: {
      eqeqeq: ['error', 'smart'],
      'prefer-const': 'error',
      'no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      'import-x/no-cycle': ['error', { ignoreExternal: true }],
      'import-x/no-restricted-paths': ['error', { zones }],
    },
  },
  {
    files: [
      'lib/report/formats/html.js',
      'lib/outputs/live/page.js',
      'test/slow/live.test.js',
      'test/browser.test.js',
      'test/slow/tweaks-browser.test.js',
    ],
    languageOptions: { globals: globals.browser },
  },
];
