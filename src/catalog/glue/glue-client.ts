import type { Glue } from '@aws-sdk/client-glue';
import type { Properties } from '../../storage/file-io.js';
import { awsCredentials, awsSetting } from '../../storage/remote/aws-credentials.js';
import { describeFailure, RequestFailure } from '../../storage/remote/request-failure.js';
import { Retries } from '../../storage/remote/retries.js';
import { endpointProperty, numberProperty } from '../../storage/store-properties.js';
import { CatalogError, CommitStateUnknownError, messageOf } from '../../support/errors.js';
import { importOptional } from '../../support/optional-package.js';
import { mayHaveApplied } from '../lost-answers.js';

/** Answers that are an outcome of the call, not a failure of it. */
const REFUSALS = {
  EntityNotFoundException: 'missing',
  AlreadyExistsException: 'taken',
  ConcurrentModificationException: 'changed',
  VersionMismatchException: 'changed',
} as const;

type Refusal = (typeof REFUSALS)[keyof typeof REFUSALS];
type Call<T> = (glue: Glue, CatalogId: string | undefined) => Promise<T>;

/** The SDK never retries here: a commit sent twice would be refused, and so look as if it had not happened. */
export class GlueClient {
  readonly #glue: Glue;
  readonly #properties: Properties;
  readonly #retries: Retries;

  static async open(properties: Properties): Promise<GlueClient> {
    const sdk = await importOptional('@aws-sdk/client-glue', 'A Glue catalog', () => import('@aws-sdk/client-glue'));
    const region = awsSetting(properties, 'glue', 'region');
    const glue = new sdk.Glue({
      region,
      endpoint: endpointProperty(properties, 'glue.endpoint'),
      profile: awsSetting(properties, 'glue', 'profile-name'),
      credentials: await awsCredentials(properties, 'glue', region),
      maxAttempts: 1,
      requestHandler: {
        connectionTimeout: numberProperty(properties, 'glue.connect-timeout', 10) * 1000,
        socketTimeout: numberProperty(properties, 'glue.request-timeout', 60) * 1000,
      },
    });
    return new GlueClient(glue, properties);
  }

  private constructor(glue: Glue, properties: Properties) {
    this.#glue = glue;
    this.#properties = properties;
    this.#retries = new Retries({ 'glue.retry.num-retries': properties['glue.max-retries'], ...properties }, 'glue');
  }

  /** `undefined` if there is no such thing. */
  async read<T extends object>(what: string, call: Call<T>): Promise<T | undefined> {
    const answer = await this.#send(what, call, false);
    return typeof answer === 'string' ? undefined : answer;
  }

  async write(what: string, call: Call<object>): Promise<Refusal | 'done'> {
    const answer = await this.#send(what, call, true);
    return typeof answer === 'string' ? answer : 'done';
  }

  close(): void {
    this.#glue.destroy();
  }

  async #send<T extends object>(what: string, call: Call<T>, isWrite: boolean): Promise<T | Refusal> {
    const describe = (error: unknown) => describeFailure(error, this.#properties).replace(/\.$/, '');
    const attempt = () =>
      call(this.#glue, this.#properties['glue.id']).catch((error) => {
        if (Object.hasOwn(REFUSALS, error.name)) return REFUSALS[error.name as keyof typeof REFUSALS];
        const failure = failureOf(error);
        if (!(isWrite && failure instanceof RequestFailure && mayHaveApplied(failure))) throw failure;
        throw new CommitStateUnknownError(`It is not known whether Glue could ${what}: ${describe(failure)}.`);
      });
    return this.#retries.run(attempt).catch((error) => {
      if (error instanceof CommitStateUnknownError) throw error;
      throw new CatalogError(`Glue could not ${what}: ${describe(error)}. Check the region and the credentials.`);
    });
  }
}

function failureOf(error: Error & { code?: string; $metadata?: { httpStatusCode?: number } }): Error {
  const { name, code, message, $metadata } = error;
  // Nothing was sent, and no retry would help.
  if (name === 'CredentialsProviderError' || message === 'Region is missing') return error;
  let status = $metadata?.httpStatusCode;
  if (/Throttl/.test(name)) status = 429;
  else if (name === 'OperationTimeoutException') status = 504;
  // A success whose body could not be read.
  else if (status !== undefined && status < 300) status = undefined;
  return new RequestFailure(`${name}: ${messageOf(error)} ${code ?? ''}`.trim(), { status });
}
