// Columns of WKB, as Parquet's own types, GeoParquet and GeoArrow declare them.
import type { ShapeType } from '../../../formats/parquet/leaf-types.js';
import type { IcebergType } from '../../../spec/types.js';
import { defined } from '../../../spec/wire.js';
import { describeValue, isPlainObject, ownValue } from '../../../support/options.js';
import type { ReadContext } from '../file-reader.js';

type Metadata = ReadonlyMap<string, string | undefined>;

/** `crs` is a name, PROJJSON as text or as an object, or null where it is unknown. */
type DeclaredShape = { readonly kind: ShapeType['kind']; readonly crs?: unknown; readonly algorithm?: string };

const DEFAULT_CRS = 'OGC:CRS84';

export function isShape(type: IcebergType): type is ShapeType {
  return type.kind === 'geometry' || type.kind === 'geography';
}

/** Whether the same coordinates mean the same shape. WKB has the longitude first, also under EPSG:4326. */
export function isSameSpace(a: ShapeType, b: ShapeType): boolean {
  const crsOf = ({ crs = DEFAULT_CRS }: ShapeType) =>
    crs
      .toUpperCase()
      .replace(/^SRID:/, 'EPSG:')
      .replace(/^EPSG:4326$/, DEFAULT_CRS);
  const edgesOf = (type: ShapeType) =>
    type.kind === 'geometry' ? 'planar' : (type.algorithm ?? 'spherical').toLowerCase();
  return crsOf(a) === crsOf(b) && edgesOf(a) === edgesOf(b);
}

export function geoParquetShape(metadata: Metadata, name: string): DeclaredShape | undefined {
  const { columns } = objectOf(metadata.get('geo'));
  const column = objectOf(ownValue(objectOf(columns), name));
  return column.encoding === 'WKB' ? withEdges(column.crs, column.edges) : undefined;
}

export function geoArrowShape(field: Metadata): DeclaredShape | undefined {
  if (field.get('ARROW:extension:name') !== 'geoarrow.wkb') return undefined;
  const { crs = null, edges } = objectOf(field.get('ARROW:extension:metadata'));
  return withEdges(crs, edges);
}

function withEdges(crs: unknown, edges: unknown): DeclaredShape {
  if (typeof edges !== 'string' || edges === 'planar') return { kind: 'geometry', crs };
  return { kind: 'geography', crs, algorithm: edges === 'spherical' ? undefined : edges };
}

/** An Iceberg type holds only the name of a CRS. Where there is none, claiming the default would misplace the shapes. */
export function importedShape(
  { kind, crs, algorithm }: DeclaredShape,
  metadata: Metadata,
  file: string,
  column: string,
  { notice }: ReadContext,
): IcebergType {
  const name = crs === undefined || crs === '' ? DEFAULT_CRS : crsName(crs, metadata);
  if (name)
    return defined({ kind, crs: name === DEFAULT_CRS && !algorithm ? undefined : name, algorithm }) as ShapeType;
  notice(
    `${file}: column ${describeValue(column)} is a ${kind} whose coordinate reference system has no identifier, so it is read as binary.`,
  );
  return { kind: 'binary' };
}

function crsName(crs: unknown, metadata: Metadata): string | undefined {
  const isReference = typeof crs === 'string' && crs.startsWith('projjson:');
  if (typeof crs === 'string' && !isReference && /^[\w.:/-]+$/.test(crs)) return crs;
  const { authority, code } = objectOf(objectOf(isReference ? metadata.get(crs.slice('projjson:'.length)) : crs).id);
  return authority && code ? `${authority}:${code}` : undefined;
}

/** An object, or its JSON. Anything else has no members. */
function objectOf(value: unknown): Record<string, unknown> {
  try {
    const parsed = typeof value === 'string' ? JSON.parse(value) : value;
    return isPlainObject(parsed) ? parsed : {};
  } catch {
    return {};
  }
}
