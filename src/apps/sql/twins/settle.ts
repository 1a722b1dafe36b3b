// Only DuckDB knows what a name refers to. It complains of a probe where it wants a column or a field, and not where
// any key will do. A wrong guess here makes an error: no column has a twin's plain name.
import { messageOf, SqlError } from '../../../support/errors.js';
import { markOf, probeMark } from './marks.js';

type Bind = (suffixes: readonly string[]) => Promise<unknown>;

const PLAIN = '';
const IS_MISSING = /not found|not find|not have|not exist/;

/** Gives the suffix that takes the place of each reference's probe: its mark, or nothing. */
export async function settleProbes(references: readonly string[], bind: Bind): Promise<string[]> {
  const suffixes = references.map((_, index) => probeMark(index));
  const openIndices = () => [...suffixes.keys()].filter((index) => suffixes[index] === probeMark(index));
  let complaint = await complaintOf(bind, suffixes);
  for (;;) {
    const index = openIndices().find((at) => complaint?.includes(probeMark(at)));
    if (index === undefined) break;
    const name = references[index];
    suffixes[index] = markOf(name);
    complaint = await complaintOf(bind, suffixes);
    if (!complaint?.includes(name + markOf(name)) || !IS_MISSING.test(complaint)) continue;
    suffixes[index] = PLAIN;
    complaint = await complaintOf(bind, suffixes);
  }
  const open = openIndices();
  for (const index of open) suffixes[index] = PLAIN;
  if (open.length === 0 || !(await complaintOf(bind, suffixes))) return suffixes;

  // In a subquery, the complaint may be about a table and name no probe. Then each is tried among marked ones.
  for (const index of open) suffixes[index] = markOf(references[index]);
  if (await complaintOf(bind, suffixes)) return suffixes;
  for (const index of open) {
    const found = await complaintOf(bind, suffixes.with(index, PLAIN));
    // A key that GROUP BY writes in another way must change in both places.
    if (!found || found.includes('GROUP BY')) suffixes[index] = PLAIN;
  }
  return suffixes;
}

/** The first line of DuckDB's error. Later ones list candidates and quote the query. */
async function complaintOf(bind: Bind, suffixes: readonly string[]): Promise<string | undefined> {
  try {
    await bind(suffixes);
    return undefined;
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    return messageOf(error.cause).split('\n')[0];
  }
}
