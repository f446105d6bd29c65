import { Document, Scalar, visit } from 'yaml';

/** YAML 1.1 takes some of these for line breaks, and refuses the rest. */
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;
const PLAIN_KEY = /^(?!(y|n|yes|no|on|off|true|false|null)$)[a-z]\w*$/i;

/**
 * YAML that means the same to readers of version 1.1, such as PyYAML, as to those of 1.2.
 * @param {unknown} value
 */
export function renderYaml(value) {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(place, node) {
      if (typeof node.value === 'string' && !(place === 'key' && PLAIN_KEY.test(node.value)))
        node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return (
    document
      .toString({ doubleQuotedAsJSON: true, lineWidth: 0 })
      .replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`)
      // In 1.1, 1e-7 is text and 1.0e-7 a number.
      .replace(/( -?\d)(e[-+]\d+)$/gm, '$1.0$2')
  );
}
