import { ValidationError } from '../support/errors.js';
import { suggest } from '../support/options.js';
import { childFields, type NestedField, typeToString } from './types.js';

/** A row whose columns are not known to the compiler. */
export type UntypedRow = Record<string, unknown>;

/**
 * The columns of a table. `Row` is what a scan returns and `Input` what a write accepts; both exist only as types.
 */
export class Schema<Row = UntypedRow, Input = Row> {
  declare readonly types?: { readonly row: Row; readonly input: Input };
  readonly schemaId: number;
  readonly fields: readonly NestedField[];
  readonly identifierFieldIds: readonly number[];
  #isDeclared = false;
  #paths: Map<number, readonly NestedField[]> | undefined;

  constructor(fields: readonly NestedField[], schemaId = 0, identifierFieldIds: readonly number[] = []) {
    this.schemaId = schemaId;
    this.fields = fields;
    this.identifierFieldIds = identifierFieldIds;
  }

  /** @internal Whether it came from `schema()`, and so stands for row types that must stay true. */
  get isDeclared(): boolean {
    return this.#isDeclared;
  }

  /** @internal */
  declare(): this {
    this.#isDeclared = true;
    return this;
  }

  /** The field with this id or dotted name, at any depth. */
  findField(nameOrId: string | number, caseSensitive = true): NestedField | undefined {
    return this.findPath(nameOrId, caseSensitive)?.at(-1);
  }

  /** The fields from a top-level column down to the one asked for. An array gives a name part by part. */
  findPath(column: string | number | readonly string[], caseSensitive = true): readonly NestedField[] | undefined {
    if (typeof column === 'number') return this.#index().get(column);
    return (
      findByName(this.fields, column, true) ?? (caseSensitive ? undefined : findByName(this.fields, column, false))
    );
  }

  /** The dotted name of a field. */
  findColumnName(id: number): string | undefined {
    const path = this.findPath(id);
    return path && pathName(path);
  }

  /** The id of every field, at any depth. */
  fieldIds(): number[] {
    return [...this.#index().keys()];
  }

  toString(): string {
    const describe = ({ id, name, required, type }: NestedField) =>
      `  ${id}: ${name}: ${required ? 'required' : 'optional'} ${typeToString(type)}`;
    return `table {\n${this.fields.map(describe).join('\n')}\n}`;
  }

  #index(): Map<number, readonly NestedField[]> {
    if (!this.#paths) {
      const paths = new Map<number, readonly NestedField[]>();
      const visit = (fields: readonly NestedField[], parents: readonly NestedField[]) => {
        for (const field of fields) {
          if (paths.has(field.id)) throw new ValidationError(`the schema uses field id ${field.id} twice`);
          const path = [...parents, field];
          paths.set(field.id, path);
          visit(childFields(field.type), path);
        }
      };
      visit(this.fields, []);
      this.#paths = paths;
    }
    return this.#paths;
  }
}

/** A schema of any row type. */
export type AnySchema = Schema<unknown, unknown>;

export function pathName(path: readonly NestedField[]): string {
  return path.map((field) => field.name).join('.');
}

/** Like `findPath`, but a missing column is an error that suggests a name. */
export function requirePath(
  schema: AnySchema,
  column: string | readonly string[],
  caseSensitive = true,
  Failure: new (message: string) => Error = ValidationError,
): readonly NestedField[] {
  const path = schema.findPath(column, caseSensitive);
  if (path) return path;
  const name = typeof column === 'string' ? column : column.join('.');
  const names = schema.fieldIds().map((id) => schema.findColumnName(id) as string);
  throw new Failure(`There is no column "${name}". ${suggest(name, names, 'The columns are')}`);
}

/** Whether each row has at most one value of the path's last field: no list or map lies above it. */
export function isSingleValued(path: readonly NestedField[]): boolean {
  return path.slice(0, -1).every((parent) => parent.type.kind === 'struct');
}

function findByName(
  fields: readonly NestedField[],
  column: string | readonly string[],
  caseSensitive: boolean,
): NestedField[] | undefined {
  const fold = (name: string) => (caseSensitive ? name : name.toLowerCase());
  const dotted = typeof column === 'string';
  const whole = dotted ? column : column.length === 1 ? column[0] : undefined;
  // A name may itself hold dots, so an exact match comes before any descent.
  const exact = whole === undefined ? [] : fields.filter((field) => fold(field.name) === fold(whole));
  if (exact.length > 1) throw new ValidationError(`"${whole}" matches several columns unless its case is respected.`);
  if (exact.length === 1) return exact;
  for (const field of fields) {
    const isParent = dotted
      ? fold(column).startsWith(`${fold(field.name)}.`)
      : column.length > 1 && fold(column[0]) === fold(field.name);
    if (!isParent) continue;
    const rest = column.slice(dotted ? field.name.length + 1 : 1);
    const below = findByName(childFields(field.type), rest, caseSensitive);
    if (below) return [field, ...below];
    // As in Java, `points.x` is short for `points.element.x`.
    const inner = field.type.kind === 'struct' ? undefined : childFields(field.type).at(-1);
    const short = inner?.type.kind === 'struct' && findByName(inner.type.fields, rest, caseSensitive);
    if (inner && short) return [field, inner, ...short];
  }
  return undefined;
}

/** The type of the rows that a table of this schema returns: `RowOf<typeof products>`. */
export type RowOf<Given extends AnySchema> = NonNullable<Given['types']>['row'];
/** The type of the rows that it accepts. */
export type InputOf<Given extends AnySchema> = NonNullable<Given['types']>['input'];
