export { default as stock } from './stock.js';
export { default as dedupe } from './dedupe.js';
export { default as broadcast } from './broadcast.js';
export { default as coalesce } from './coalesce.js';
export { default as relay } from './relay.js';
export { default as rooms } from './rooms.js';
export { default as silent } from './silent.js';
export { default as noRoster } from './no-roster.js';
