export { default, default as 'module.exports', meta } from '../server/tweaks/tweak.js';
