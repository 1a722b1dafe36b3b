import type { Properties } from '../../storage/file-io.js';
import type { HttpRequest } from '../../storage/remote/http.js';
import { ValidationError } from '../../support/errors.js';

export type Signer = (request: HttpRequest) => Promise<HttpRequest>;

/** Signs a catalog's requests with AWS Signature Version 4. Other catalogs load none of AWS's code. */
export async function openSigner(properties: Properties): Promise<Signer> {
  const { awsCredentials } = await import('../../storage/remote/aws-credentials.js');
  const { awsSettings } = await import('../../storage/remote/aws-settings.js');
  const { awsSigner } = await import('../../storage/remote/aws-signature.js');
  const region = properties['rest.signing-region'] || (await awsSettings(properties, 'rest')).region;
  if (!region) throw new ValidationError('SigV4 needs the property rest.signing-region.');
  const service = properties['rest.signing-name'] || 'execute-api';
  const sign = awsSigner(service, await awsCredentials(properties, 'rest', region));

  return (request) => {
    // The signature takes the Authorization header, so a token moves aside, as in Java.
    const { authorization, ...others } = request.headers ?? {};
    const headers = { ...others, ...(authorization && { 'original-authorization': authorization }) };
    return sign({ ...request, headers }, region);
  };
}
