// Whether a JSON file's outer objects are its rows, or only wrap them.
import { InvalidDataError } from '../../../support/errors.js';
import { describeValue } from '../../../support/options.js';
import type { ReadContext } from '../file-reader.js';
import type { Shape } from './shape.js';

/** The path of the outer objects. */
export const OUTER = '.';

const PAGE_KEY = /(^|\.)(data|items|results?|rows|records|value)$/i;
const ERROR_KEY = /(^|\.)(errors?|warnings?)(\.|$)/i;
const SIDE_KEY = /(^|\.)_?(links|meta|metadata|messages|included|facets|columns|fields)(\.|$)/i;

interface Candidate {
  readonly path: string;
  /** Of the array's objects; none if it is empty. */
  readonly keys: readonly string[];
}

/** The path of the rows. A table's columns tell best; for a new one, only a lone object is taken for a wrapper. */
export function findRows(file: string, outer: Shape, isLoneObject: boolean, context: ReadContext): string {
  const { tableColumns, option } = context;
  const outerKeys = [...outer.members.keys()];
  const known = (keys: readonly string[]) => keys.filter((key) => tableColumns?.includes(key)).length;
  const arrays = arraysIn(outer, '');
  const full = arrays.filter(({ keys }) => keys.length > 0);
  const bestFit = Math.max(0, ...full.map(({ keys }) => known(keys)));
  const outerFit = known(outerKeys);
  const fitsAsRow = outerFit === outerKeys.length;
  const fitsAsWrapper = full.some(({ keys }) => known(keys) === keys.length);
  if (fitsAsRow ? outerFit >= bestFit : outerFit > bestFit && !fitsAsWrapper) return OUTER;
  if (!isLoneObject && (outerFit > 0 || bestFit === 0)) return OUTER;
  // Without a table, only its name tells an empty page of rows from a row's empty list.
  const empty = arrays.filter(({ path }) => tableColumns || outerKeys.length === 1 || PAGE_KEY.test(path));
  const emptyPages = full.length === 1 ? emptyPagesBeside(full[0], arrays) : [];
  const candidates = full.length > 0 ? [...emptyPages, ...full] : empty;
  if (candidates.length === 0) return OUTER;

  const mayBeRow = fitsAsRow || (outerFit > 0 && outerFit >= bestFit);
  const wouldEmptyTable = full.length === 0 && context.overwrites;
  const asRow = `${option('jsonPath', OUTER)} to read the outer object as a row`;
  const isTableOfErrors = fitsAsWrapper && outerKeys.length === 1;
  const mayBeFailure = full.length === 1 && ERROR_KEY.test(full[0].path) && !isTableOfErrors;
  if (candidates.length > 1 || mayBeRow || wouldEmptyTable || mayBeFailure) {
    const choices = candidates.slice(0, 10).map(({ path }) => option('jsonPath', path));
    throw new InvalidDataError(
      `It is not clear where the rows of ${file} are. Give ${choices.join(' or ')}, or ${asRow}.`,
    );
  }
  const [{ path }] = candidates;
  const others = outerKeys.filter((key) => key !== path).slice(0, 10);
  const rest = others.length > 0 ? `, and what else is in ${others.map(describeValue).join(', ')} was left out` : '';
  context.notice(`${file}: the rows were read from ${describeValue(path)}${rest}. Give ${asRow}.`);
  return path;
}

/** The empty arrays that may be where the rows belong, so that the one with objects only accompanies them. */
function emptyPagesBeside(full: Candidate, arrays: readonly Candidate[]): Candidate[] {
  const isAside = ({ path }: Candidate) => ERROR_KEY.test(path) || SIDE_KEY.test(path);
  if (PAGE_KEY.test(full.path) && !isAside(full)) return [];
  return arrays.filter((array) => array !== full && !isAside(array) && (isAside(full) || PAGE_KEY.test(array.path)));
}

/** The arrays that hold objects or nothing, and that lie in no other array. */
function arraysIn(shape: Shape, prefix: string): Candidate[] {
  return [...shape.members].flatMap(([key, member]) => {
    const path = `${prefix}${key}`;
    if (member.isOnly('object')) return arraysIn(member, `${path}.`);
    const element = member.isOnly('array') && member.element;
    return element && (element.isOnly('object') || element.isEmpty)
      ? [{ path, keys: [...element.members.keys()] }]
      : [];
  });
}
