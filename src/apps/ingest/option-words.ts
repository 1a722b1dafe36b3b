import type { OptionWords as AnyOptionWords } from '../../support/option-words.js';
import type { ImportOptions } from './import-options.js';

export type OptionWords = AnyOptionWords<keyof ImportOptions>;
