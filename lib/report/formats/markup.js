import { printable } from '../../base/format.js';

/**
 * Text for HTML or XML, in an element or an attribute.
 * @param {string} text
 */
export function escapeMarkup(text) {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
