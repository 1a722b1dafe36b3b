import type { FileIO, Properties } from '../file-io.js';
import type { FileIOOptions } from '../store-options.js';
import { azureDriver } from './azure-driver.js';
import { gcsDriver } from './gcs-driver.js';
import { openHttpStore } from './http-file-io.js';
import { openObjectStore } from './object-file-io.js';
import { s3Driver } from './s3-driver.js';

/** The store for a canonical scheme, if there is one. Its SDK loads with its first request. */
export function openRemoteStore(
  scheme: string,
  properties: Properties,
  { credentials, signRequest }: FileIOOptions,
): Promise<FileIO> | undefined {
  switch (scheme) {
    case 's3':
      return openObjectStore(s3Driver(signRequest), properties, credentials);
    case 'gs':
      return openObjectStore(gcsDriver, properties, credentials);
    case 'abfss':
      return openObjectStore(azureDriver, properties, credentials);
    case 'http':
    case 'https':
      return openHttpStore(properties);
    default:
      return undefined;
  }
}
