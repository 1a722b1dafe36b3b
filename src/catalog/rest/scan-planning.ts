// The client's side of server-side scan planning: submit, wait, fetch every page, and cancel what is left undone.
import type { Expression } from '../../engine/expressions/expression.js';
import type { PlannedFile } from '../../engine/metadata/model.js';
import type { Snapshot } from '../../spec/snapshot.js';
import { currentSchema, schemaOfSnapshot, type TableMetadata } from '../../spec/table-metadata.js';
import type { WireObject } from '../../spec/wire.js';
import type { StorageCredential } from '../../storage/store-options.js';
import { numberProperty } from '../../storage/store-properties.js';
import { mapConcurrently, sleep, untilAborted } from '../../support/concurrency.js';
import { CatalogError, throwIfAborted } from '../../support/errors.js';
import { noSuchTable } from '../catalog-errors.js';
import { dotted, type TableName } from '../identifiers.js';
import { credentialsFromJson } from './delegation.js';
import { type Call, type RestSession, TABLE } from './rest-session.js';
import { filterToJson } from './wire-filters.js';
import { type TaskPage, taskPageReader } from './wire-scan-tasks.js';

export interface PlanTarget {
  readonly session: RestSession;
  readonly table: TableName;
  /** The table's own, if it has one. */
  readonly token: string | undefined;
}

export interface ServerPlan {
  readonly tasks: readonly PlannedFile[];
  /** For the files of this plan. */
  readonly credentials: readonly StorageCredential[];
  renewCredentials(): Promise<readonly StorageCredential[]>;
}

interface PlanAnswer extends TaskPage {
  readonly status: string;
  readonly planId: string | undefined;
  readonly credentials: readonly StorageCredential[];
}

const PLAN = `${TABLE}/plan/{plan-id}`;
const TIMEOUT_KEY = 'rest-scan-planning.poll-timeout-ms';
const DEFAULT_TIMEOUT_MS = 300_000;
const FIRST_WAIT_MS = 50;
const LONGEST_WAIT_MS = 5000;
const PAGES_AT_ONCE = 4;

export function planOnServer(
  target: PlanTarget,
  metadata: TableMetadata,
  snapshot: Snapshot,
  filter: Expression,
  signal: AbortSignal | undefined,
): Promise<ServerPlan> {
  const isPast = ![...metadata.refs.values()].some(
    (ref) => ref.type === 'branch' && ref.snapshotId === snapshot.snapshotId,
  );
  const request = {
    'snapshot-id': snapshot.snapshotId,
    ...(isPast && { 'use-snapshot-schema': true }),
    filter: filterToJson(filter, metadata, snapshot),
  };
  const schema = isPast ? schemaOfSnapshot(metadata, snapshot) : currentSchema(metadata);
  return new Planning(target, taskPageReader(metadata, schema), signal).run(request);
}

class Planning {
  readonly #target: PlanTarget;
  readonly #readPage: (wire: WireObject) => TaskPage;
  readonly #signal: AbortSignal | undefined;
  readonly #what: string;
  #planId: string | undefined;

  constructor(target: PlanTarget, readPage: (wire: WireObject) => TaskPage, signal: AbortSignal | undefined) {
    this.#target = target;
    this.#readPage = readPage;
    this.#signal = signal;
    this.#what = `plan a scan of ${dotted(target.table)}`;
  }

  async run(request: object): Promise<ServerPlan> {
    const timeoutMs = numberProperty(this.#target.session.properties, TIMEOUT_KEY, DEFAULT_TIMEOUT_MS);
    throwIfAborted(this.#signal);
    const submitting = this.#ask(`POST ${TABLE}/plan`, request).then((answer) => {
      this.#planId = answer.planId;
      return answer;
    });
    const first = await untilAborted(submitting, this.#signal).catch((error) => {
      // A plan that is aborted before it has a name is cancelled once it gets one.
      submitting.then(
        () => this.#cancel(),
        () => {},
      );
      throw error;
    });
    try {
      const answer = await untilAborted(this.#completed(first, timeoutMs), this.#signal);
      const tasks = await untilAborted(this.#allTasks(answer), this.#signal);
      throwIfAborted(this.#signal);
      return { tasks, credentials: answer.credentials, renewCredentials: () => this.#credentials(request) };
    } catch (error) {
      await this.#cancel();
      throw error;
    }
  }

  async #completed(first: PlanAnswer, timeoutMs: number): Promise<PlanAnswer> {
    const deadline = Date.now() + timeoutMs;
    let answer = first;
    for (let waitMs = FIRST_WAIT_MS; answer.status === 'submitted' && this.#planId !== undefined; waitMs *= 2) {
      const leftMs = deadline - Date.now();
      if (leftMs <= 0) throw this.#failure(`the catalog did not finish in ${timeoutMs} ms. Raise ${TIMEOUT_KEY}`);
      await sleep(Math.min(waitMs, LONGEST_WAIT_MS, leftMs), this.#signal);
      throwIfAborted(this.#signal);
      answer = await this.#ask(`GET ${PLAN}`);
    }
    if (answer.status === 'completed') return answer;
    throw this.#failure(`the catalog left the plan "${answer.status}". Try again`);
  }

  /** A page may name further pages. */
  async #allTasks(first: TaskPage): Promise<PlannedFile[]> {
    const found: (readonly PlannedFile[])[] = [];
    const seen = new Set<string>();
    const fetchPage = async (planTask: string) => {
      throwIfAborted(this.#signal);
      if (seen.has(planTask)) throw this.#failure('the catalog repeats a page');
      seen.add(planTask);
      return this.#target.session.call(`POST ${TABLE}/tasks`, this.#call({ 'plan-task': planTask }), this.#readPage);
    };
    for (let pages = [first]; pages.length > 0; ) {
      for (const page of pages) found.push(page.tasks);
      pages = await mapConcurrently(
        pages.flatMap((page) => page.planTasks),
        PAGES_AT_ONCE,
        fetchPage,
      );
    }
    return found.flat();
  }

  /** From the endpoint for credentials or, where that gives none, from a new plan of the same scan. */
  async #credentials(request: object): Promise<readonly StorageCredential[]> {
    const call = { ...this.#call(), signal: undefined, query: { planId: this.#planId } };
    const renewed = await this.#target.session
      .call(`GET ${TABLE}/credentials`, call, credentialsFromJson)
      .catch(() => []);
    if (renewed.length > 0) return renewed;
    return (await new Planning(this.#target, this.#readPage, undefined).run(request)).credentials;
  }

  /** Only a courtesy: a server must also cope with clients that vanish. */
  async #cancel(): Promise<void> {
    if (this.#planId === undefined) return;
    await this.#target.session.send(`DELETE ${PLAN}`, { ...this.#call(), isRepeatable: false }).catch(() => {});
  }

  #ask(route: string, body?: object): Promise<PlanAnswer> {
    return this.#target.session.call(route, this.#call(body), (wire) => ({
      status: wire.optional('plan-status', 'string') ?? wire.string('status'),
      planId: wire.optional('plan-id', 'string'),
      credentials: credentialsFromJson(wire),
      ...this.#readPage(wire),
    }));
  }

  #call(body?: object): Call {
    const { table, token } = this.#target;
    return {
      what: this.#what,
      at: { ...table, planId: this.#planId },
      body,
      token,
      isRepeatable: true,
      signal: this.#signal,
      refusal: ({ code, type }) => {
        if (code !== 404) return undefined;
        if (/NoSuchPlan/.test(type)) return this.#failure('the catalog has forgotten the plan. Try again');
        return /NoSuch(Table|Namespace)/.test(type) ? noSuchTable(table) : undefined;
      },
    };
  }

  #failure(reason: string): Error {
    return new CatalogError(`Cannot ${this.#what}: ${reason}.`);
  }
}
