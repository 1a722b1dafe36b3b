export const OUTPUT_FORMATS = ['text', 'json', 'jsonl', 'csv', 'parquet', 'arrow'] as const;

export interface GlobalOptions {
  readonly catalog?: string;
  readonly uri?: string;
  readonly warehouse?: string;
  readonly credential?: string;
  readonly output: (typeof OUTPUT_FORMATS)[number];
  readonly keepFormulas?: boolean;
  readonly verbose?: string;
  readonly logLevel?: string;
}
