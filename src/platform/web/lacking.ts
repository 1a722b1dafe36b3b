import { UnsupportedFeatureError } from '../../support/errors.js';

/** The error for what only Node, Bun and Deno have. */
export function lacking(what: string, advice: string): Error {
  return new UnsupportedFeatureError(`${what}, which Workers and browsers do not have. ${advice}`);
}
