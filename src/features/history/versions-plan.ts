import type { Expression } from '../../engine/expressions/expression.js';
import type { NestedField } from '../../spec/types.js';
import type { Reading } from './row-changes.js';
import type { Backdated } from './timeline.js';

export interface VersionsPlan extends Reading {
  readonly key: readonly NestedField[];
  /** The table's columns, and the four that versions add. */
  readonly fields: readonly NestedField[];
  readonly filter: Expression;
  readonly backdated: Backdated | undefined;
  readonly undated: ReadonlySet<bigint | undefined>;
}
