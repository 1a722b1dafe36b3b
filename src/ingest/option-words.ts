import type { ImportOptions } from './import-options.js';

export type OptionValue = string | number | true | readonly (string | number)[];

/** Spells an option in a message as its reader would give it: a program as a property, the command line as a flag. */
export type OptionWords = (name: keyof ImportOptions, value?: OptionValue) => string;

export const asProperty: OptionWords = (name, value) =>
  value === undefined ? `the option "${name}"` : `{ ${name}: ${JSON.stringify(value)} }`;
