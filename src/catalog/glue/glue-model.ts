// The parts of Glue's API that are used here. What else Glue sends within these objects is carried along untouched.
type Parameters = Readonly<Record<string, string>>;

export interface Column {
  readonly Name?: string;
  readonly Type?: string;
  readonly Comment?: string;
  readonly Parameters?: Parameters;
}

export interface TableInput {
  readonly Name: string;
  readonly Description?: string;
  readonly Owner?: string;
  readonly Retention?: number;
  readonly StorageDescriptor?: {
    readonly Location?: string;
    readonly AdditionalLocations?: readonly string[];
    readonly Columns?: readonly Column[];
  };
  readonly PartitionKeys?: readonly Column[];
  readonly TableType?: string;
  readonly Parameters?: Parameters;
}

export interface Table extends TableInput {
  readonly VersionId?: string;
}

export interface Database {
  readonly Name: string;
  readonly Description?: string;
  readonly LocationUri?: string;
  readonly Parameters?: Parameters;
  readonly CreateTableDefaultPermissions?: unknown;
}

/** The answers to the operations that read. */
export interface Answers {
  readonly GetDatabase: { readonly Database?: Database };
  readonly GetDatabases: { readonly DatabaseList?: readonly Database[]; readonly NextToken?: string };
  readonly GetTable: { readonly Table?: Table };
  readonly GetTables: { readonly TableList?: readonly Table[]; readonly NextToken?: string };
}

export type WriteOperation = `${'Create' | 'Update' | 'Delete'}${'Database' | 'Table'}`;
