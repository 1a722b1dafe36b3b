// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. Text that already has
// apostrophes there gets one more, so that import can always take exactly one away.
const FORMULA = /^'*(?:\s*[=+\-@]|[\t\r])/;
const PLAIN_NUMBER = /^[+-]\d+(?:\.\d+)?$/;

export function looksLikeFormula(text: string): boolean {
  return FORMULA.test(text) && !PLAIN_NUMBER.test(text);
}

export function isDefused(text: string): boolean {
  return text.startsWith("'") && looksLikeFormula(text.slice(1));
}
