import type { FileIO, Properties } from '../file-io.js';
import type { FileIOOptions } from '../store-options.js';
import { openHttpStore } from './http-file-io.js';
import { openObjectStore } from './object-file-io.js';

/** The store for a canonical scheme, if there is one. Only its own code is loaded. */
export async function openRemoteStore(
  scheme: string,
  properties: Properties,
  { credentials, signRequest, buckets }: FileIOOptions,
): Promise<FileIO | undefined> {
  switch (scheme) {
    case 's3': {
      const s3 = (await import('./s3-driver.js')).s3Driver(signRequest);
      const driver = buckets ? (await import('./r2-driver.js')).withBindings(s3, buckets) : s3;
      return openObjectStore(driver, properties, credentials);
    }
    case 'gs':
      return openObjectStore((await import('./gcs-driver.js')).gcsDriver, properties, credentials);
    case 'abfss':
      return openObjectStore((await import('./azure-driver.js')).azureDriver, properties, credentials);
    case 'http':
    case 'https':
      return openHttpStore(properties);
    default:
      return undefined;
  }
}
