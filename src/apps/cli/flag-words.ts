import type { OptionWords } from '../../support/option-words.js';

const OTHER_FLAGS: Partial<Record<string, string>> = { types: 'type', nullValues: 'null', conf: 'spark-conf' };

/** A library's option, as the flag that sets it. */
export const asFlag: OptionWords = (name, value) => {
  const flag = `--${OTHER_FLAGS[name] ?? name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
  if (value === undefined || value === true) return flag;
  const word = [value].flat().join(',');
  // A lone mark would be lost in the sentence.
  return `${flag} ${/^[.,]$/.test(word) ? `"${word}"` : shellWord(word)}`;
};

/** As a POSIX shell must be given it. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
