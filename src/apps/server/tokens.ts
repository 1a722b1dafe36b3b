import { randomFill, toHex } from '#platform';

/** What a header can carry as a token. */
export const TOKEN_FORM = /^[!-~]+$/;

/** Ends the name of every file that holds a server's token. */
export const TOKEN_FILE_SUFFIX = '.icecore-token';

export function newToken(): string {
  return toHex(randomFill(new Uint8Array(32)));
}
