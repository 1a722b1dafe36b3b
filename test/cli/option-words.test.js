import { expect, test } from 'vitest';
import { asFlag } from '../../src/apps/cli/flag-words.js';
import { ValidationError } from '../../src/support/errors.js';
import { messageWith, namingOptions } from '../../src/support/option-words.js';

test('an error names an option, and the command line its flag, leaving the words of users alone', () => {
  const error = namingOptions(
    ValidationError,
    (option) => `"ifNotExists" is taken. Give ${option('ifNotExists', true)}.`,
  );
  expect(error).toBeInstanceOf(ValidationError);
  expect(error.message).toBe('"ifNotExists" is taken. Give { ifNotExists: true }.');
  expect(messageWith(error, asFlag)).toBe('"ifNotExists" is taken. Give --if-not-exists.');
});
