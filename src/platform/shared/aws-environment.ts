export interface AwsEnvironment {
  /** Those of the variables, unless a profile is chosen. */
  readonly keys?: { readonly accessKeyId: string; readonly secretAccessKey: string; readonly sessionToken?: string };
  readonly region?: string;
  readonly endpoint?: string;
  readonly usesFips?: boolean;
  readonly usesDualStack?: boolean;
}
