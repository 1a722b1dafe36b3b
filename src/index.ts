export type { Catalog, CreateTableOptions } from './catalog/catalog.js';
export type { Identifier } from './catalog/identifiers.js';
export { type CatalogProperties, loadCatalog } from './catalog/load-catalog.js';
export type { RelocateOptions, RelocateReport } from './catalog/relocate-table.js';
export type { View, ViewOptions } from './catalog/view.js';
export { stringifyRow } from './columns/row-json.js';
export {
  and,
  type Combination,
  type Condition,
  eq,
  gt,
  gte,
  isIn,
  isNan,
  isNull,
  lt,
  lte,
  ne,
  not,
  notIn,
  notNull,
  or,
  type RowFilter,
  startsWith,
} from './expressions/operators.js';
export type { LogEntry } from './history/log.js';
export type { HistoryPoint } from './history/range.js';
export type { BranchOptions, TagOptions } from './history/refs.js';
export type { Anatomy } from './inspect/anatomy.js';
export type { Verification, VerifyOptions } from './inspect/verify.js';
export type { CompactOptions } from './maintenance/compaction-plan.js';
export type { DeletionReport } from './maintenance/delete-files.js';
export type { EraseOptions, EraseReport } from './maintenance/erase.js';
export type { ExpireOptions, ExpireReport } from './maintenance/expire.js';
export type { HealthReport } from './maintenance/health.js';
export type { MaintainOptions, MaintainReport } from './maintenance/maintain.js';
export type { MaintenanceOptions, MaintenanceProgress } from './maintenance/options.js';
export type { OrphanOptions } from './maintenance/remove-orphans.js';
export type { RewriteOptions, RewriteReport } from './maintenance/rewrite-report.js';
export type { DataFile } from './manifests/model.js';
export type { BufferedWriter } from './operations/buffered-writer.js';
export type { MergeOptions, UpsertOptions } from './operations/merge.js';
export type { RowChangeResult } from './operations/row-change/operation.js';
export type { WriteOptions } from './operations/write-options.js';
export type { WrittenFiles } from './operations/written-files.js';
export type { ScanExplanation } from './scan/explain.js';
export type { ScanOptions } from './scan/scan-request.js';
export type { PartitionSpec } from './spec/partition-spec.js';
export { PreciseDate } from './spec/precise-date.js';
export type { InputOf, RowOf, Schema, UntypedRow } from './spec/schema.js';
export { type ColumnType, schema, t } from './spec/schema-builder.js';
export type { Snapshot, SnapshotRef } from './spec/snapshot.js';
export type { SortOrder } from './spec/sort-order.js';
export type { TableMetadata } from './spec/table-metadata.js';
export type { IcebergType, NestedField } from './spec/types.js';
export { Variant } from './spec/variant/variant.js';
export {
  AbortError,
  CatalogError,
  CommitConflictError,
  CommitStateUnknownError,
  CorruptFileError,
  IcebergError,
  InvalidDataError,
  InvalidFilterError,
  NamespaceAlreadyExistsError,
  NamespaceNotEmptyError,
  NoSuchFileError,
  NoSuchNamespaceError,
  NoSuchSnapshotError,
  NoSuchTableError,
  NoSuchViewError,
  NotInstalledError,
  SqlError,
  StorageError,
  TableAlreadyExistsError,
  UnsupportedFeatureError,
  ValidationError,
  ViewAlreadyExistsError,
} from './support/errors.js';
export type { Change, ChangesOptions, FollowedCommit, FollowOptions } from './table/changes.js';
export type { JoinAsOfOptions, Joined } from './table/join-as-of.js';
export { type OpenTableOptions, openTable } from './table/open-table.js';
export type { RowReader } from './table/row-reader.js';
export type { FileScanTask, Scan } from './table/scan.js';
export type { SnapshotManager } from './table/snapshot-manager.js';
export type { Table, Versions } from './table/table.js';
export type { Transaction, TransactionOptions } from './table/transaction.js';
export type { Version, VersionsOptions } from './table/versions.js';
export type { WriteData } from './write/data-source.js';
export type { WriteProgress } from './write/file-sink.js';
