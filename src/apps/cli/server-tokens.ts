import { UsageError } from './options.js';

/** The tokens in a variable of the environment, which separates them by commas. */
export function tokensIn(variable: 'ICECORE_SERVER_TOKEN' | 'ICECORE_SERVER_READ_ONLY_TOKEN'): string[] | undefined {
  const tokens = process.env[variable]?.split(',').map((token) => token.trim());
  if (tokens?.includes('')) throw new UsageError(`${variable} holds an empty token. Give it a value, or unset it.`);
  return tokens;
}
