// A message that names an option spells it as its reader would give it: a program as a property, the command line as a flag.
import type { IcebergError } from './errors.js';

export type OptionValue = string | number | true | readonly (string | number)[];
export type OptionWords<Name extends string = string> = (name: Name, value?: OptionValue) => string;
export type Wording = (option: OptionWords) => string;

export const asProperty: OptionWords = (name, value) =>
  value === undefined ? `the option "${name}"` : `{ ${name}: ${JSON.stringify(value)} }`;

/** An error whose message names the library's options. It keeps its wording, for a reader who spells them otherwise. */
export function namingOptions(Failure: new (message: string) => IcebergError, wording: Wording): IcebergError {
  return Object.defineProperty(new Failure(wording(asProperty)), 'wording', { value: wording });
}

export function messageWith(error: Error & { readonly wording?: Wording }, option: OptionWords): string {
  return error.wording?.(option) ?? error.message;
}
