/**
 * @typedef {object} Output something that listens while a run goes on
 * @property {(line: import('../record/schema.js').Line) => void} onLine gets each entry, already free of secrets
 * @property {() => void} close the last trial is over
 */

export {};
