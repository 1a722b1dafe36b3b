// Code generated for one list of column names, so that every row has one hidden class. Names enter it only as quoted
// data, and where generating code is forbidden a plain loop does the same.
import type { UntypedRow } from '../../spec/schema.js';
import type { NestedField } from '../../spec/types.js';
import { ownValue } from '../../support/options.js';
import { copyingRowMaker, type RowMaker } from './row-copies.js';

/** Copies each row's values into `columns`, and returns the index of the first row with an unknown key, or -1. */
type RowSplitter = (rows: readonly object[], columns: unknown[][]) => number;

const MOST_SHAPES = 256;
const MOST_GENERATED_COLUMNS = 1000;
const generated = new Map<string, unknown>();
/** A page reports each refusal as a violation of its policy, so there is no second attempt. */
let isRefused = false;

function generate<F>(kind: string, names: readonly string[], source: (quoted: string[]) => string): F | undefined {
  if (isRefused || names.length > MOST_GENERATED_COLUMNS) return undefined;
  const key = kind + JSON.stringify(names);
  if (!generated.has(key)) {
    if (generated.size >= MOST_SHAPES) generated.clear();
    try {
      generated.set(key, new Function(`return ${source(names.map((name) => JSON.stringify(name)))}`)());
    } catch (error) {
      if (!(error instanceof EvalError)) throw error;
      isRefused = true;
    }
  }
  return generated.get(key) as F | undefined;
}

export function rowMaker(fields: readonly NestedField[]): RowMaker {
  const names = fields.map((field) => field.name);
  const maker = generate<RowMaker>('make', names, (quoted) => {
    // Unless it is computed, a `__proto__` key would set the prototype.
    const keys = quoted.map((name) => (name === '"__proto__"' ? `[${name}]` : name));
    const row = (value: (index: number) => string) => `{ ${keys.map((key, i) => `${key}: ${value(i)}`).join(', ')} }`;
    const cells = quoted
      .map((_, index) => `const { read: r${index}, first: a${index}, second: b${index} } = cells[${index}];`)
      .join('');
    // The samples keep the hidden class alive, and make its fields hold any value as it is, a shared double too.
    return `{
      samples: [${row(() => 'null')}, ${row(() => '0')}],
      range(cells, start, end) {
        ${cells}
        const rows = new Array(end - start);
        for (let i = start; i < end; i++) rows[i - start] = ${row((index) => `r${index}(a${index}, b${index}, i)`)};
        return rows;
      },
      single(cells) {
        ${cells}
        return (i) => (${row((index) => `r${index}(a${index}, b${index}, i)`)});
      },
    }`;
  });
  return maker ?? copyingRowMaker(names);
}

export function rowSplitter(fields: readonly NestedField[]): RowSplitter {
  const names = fields.map((field) => field.name);
  // Getters of a class count as values, but what every object inherits does not.
  const isInherited = (name: string) => name in Object.prototype;
  const splitter = generate<RowSplitter>('split', names, (quoted) => {
    const reads = quoted.map((name, index) =>
      isInherited(names[index]) ? `Object.hasOwn(row, ${name}) ? row[${name}] : undefined` : `row[${name}]`,
    );
    return `(rows, columns) => {
      ${quoted.map((_, index) => `const c${index} = columns[${index}];`).join('')}
      const names = [${quoted.join(', ')}];
      const known = new Set(names);
      for (let i = 0; i < rows.length; i++) {
        const row = rows[i];
        let at = 0;
        for (const key in row) if (key !== names[at++] && !known.has(key)) return i;
        ${reads.map((read, index) => `c${index}[i] = ${read};`).join('')}
      }
      return -1;
    }`;
  });
  if (splitter) return splitter;
  const known = new Set(names);
  const inherited = names.map(isInherited);
  return (rows, columns) => {
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i] as UntypedRow;
      let at = 0;
      for (const key in row) if (key !== names[at++] && !known.has(key)) return i;
      for (let index = 0; index < names.length; index++)
        columns[index][i] = inherited[index] ? ownValue(row, names[index]) : row[names[index]];
    }
    return -1;
  };
}
