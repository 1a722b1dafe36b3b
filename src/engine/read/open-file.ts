// A data or delete file of any format, as pieces that can be read on their own and know their rows' positions.
import { rowsOf } from '../../columns/compute/compact.js';
import { openAvro } from '../../formats/avro/container.js';
import { ParquetFile, type ReadHints, type RowRange } from '../../formats/parquet/reader.js';
import { type NestedField, sameType } from '../../spec/types.js';
import { CorruptFileError, UnsupportedFeatureError } from '../../support/errors.js';
import { type Expression, TRUE } from '../expressions/expression.js';
import type { DataFile, TableState } from '../metadata/model.js';
import type { Piece } from './piece.js';
import { pruneRowGroup } from './prune-parquet.js';
import { ifJoinable } from './small-files.js';
import { layoutOf, nameMappingFor } from './stored-layout.js';

export interface OpenFile {
  readonly pieces: readonly Piece[];
  readonly rowGroups: number;
  /** The pieces that it has without a filter. */
  unpruned(): Promise<readonly Piece[]>;
}

/** `wanted` must cover all that the pieces will be asked for. */
export async function openFile(
  table: TableState,
  file: DataFile,
  wanted: readonly NestedField[],
  filter: Expression = TRUE,
  hints?: ReadHints,
  open = (): Promise<ParquetFile> => openParquetFile(table, file),
): Promise<OpenFile> {
  if (file.keyMetadata?.length) throw new UnsupportedFeatureError('it is encrypted, and encryption is not supported');
  if (file.fileFormat === 'PARQUET') return openParquet(table, file, await open(), wanted, filter, hints);
  if (file.fileFormat === 'AVRO') return openAvroData(table, file, filter);
  throw new UnsupportedFeatureError(`it is an ${file.fileFormat} file, and only Parquet and Avro are supported`);
}

function checkRowCount(rows: number, file: DataFile): void {
  if (rows !== file.recordCount)
    throw new CorruptFileError(`it has ${rows} rows, where its manifest says ${file.recordCount}`);
}

export async function openParquetFile({ io }: TableState, file: DataFile): Promise<ParquetFile> {
  try {
    return await ParquetFile.open(io, file.filePath, file.fileSizeInBytes);
  } catch (error) {
    // Tools that rewrite the paths inside delete files leave their recorded sizes stale.
    const size = error instanceof CorruptFileError ? await io.size(file.filePath) : file.fileSizeInBytes;
    if (size === file.fileSizeInBytes) throw error;
    return ParquetFile.open(io, file.filePath, size);
  }
}

async function openParquet(
  table: TableState,
  file: DataFile,
  parquet: ParquetFile,
  wanted: readonly NestedField[],
  filter: Expression,
  hints: ReadHints | undefined,
): Promise<OpenFile> {
  checkRowCount(parquet.rowCount, file);
  const layout = layoutOf(table.metadata, file.specId, parquet.fields, wanted);
  const { selected, leaves, widening } = layout;
  const { source, indexes } = parquet;
  // Rows that take nothing from their file must not outlive it either.
  if (source.isKept && leaves.length === 0) await table.io.size(file.filePath);
  const pieceOf = (range: RowRange, residual: Expression): Piece => {
    const { rowGroup } = range;
    const [rows, weight] = [range.end - range.start, parquet.decodedSize(range, leaves)];
    return {
      position: parquet.firstRows[rowGroup] + range.start,
      rows,
      residual,
      weight,
      rowGroup,
      wholeRowGroupOf: rows === source.footer.rowsIn(rowGroup) ? parquet : undefined,
      small:
        rows === parquet.rowCount
          ? ifJoinable(layout, { source, indexes, range }, weight + file.fileSizeInBytes, hints)
          : undefined,
      storedBytes: () => parquet.bytesToRead(range, leaves),
      sift({ id, type }, sieve) {
        const stored = selected.find((field) => field.id === id && sameType(field.type, type));
        return stored && parquet.sift(range, stored, sieve);
      },
      async read(asked, start, end, runs) {
        const fields = asked === wanted ? selected : layout.select(asked);
        const part = { rowGroup, start: range.start + start, end: range.start + end };
        if (widening) return widening.asWanted(await parquet.read(part, fields, undefined, runs), fields);
        return { batch: await parquet.read(part, fields, hints, runs), fields };
      },
    };
  };
  const piecesFor = async (test: Expression) => {
    const pieces: Piece[] = [];
    for (let rowGroup = 0; rowGroup < parquet.firstRows.length; rowGroup++) {
      for (const kept of await pruneRowGroup(parquet, rowGroup, leaves, test))
        for (const range of await parquet.split(kept, leaves)) pieces.push(pieceOf(range, kept.residual));
    }
    return pieces;
  };
  return { pieces: await piecesFor(filter), rowGroups: parquet.firstRows.length, unpruned: () => piecesFor(TRUE) };
}

const AVRO_PIECE_ROWS = 8192;

async function openAvroData({ io, metadata }: TableState, file: DataFile, residual: Expression): Promise<OpenFile> {
  const { projectAvro } = await import('../../formats/avro/data-file.js');
  const avro = await openAvro(await io.read(file.filePath));
  const pieces: Piece[] = [];
  let position = 0;
  for (let next = 0; next < avro.blocks.length; ) {
    const first = next;
    let rows = 0;
    while (next < avro.blocks.length && rows < AVRO_PIECE_ROWS) rows += avro.blocks[next++].count;
    const blocks = avro.blocks.slice(first, next);
    const size = blocks.reduce((sum, block) => sum + block.stored.length, 0);
    const read: Piece['read'] = async (asked, start, end, runs) => {
      const projection = projectAvro(avro, asked, nameMappingFor(metadata));
      return { batch: rowsOf(projection.read(blocks), start, end, runs), fields: projection.fields };
    };
    pieces.push({ position, rows, residual, weight: size * 8, rowGroup: 0, storedBytes: async () => size, read });
    position += rows;
  }
  checkRowCount(position, file);
  return { pieces, rowGroups: 1, unpruned: async () => pieces.map((piece) => ({ ...piece, residual: TRUE })) };
}
