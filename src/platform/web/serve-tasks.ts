import { UnsupportedFeatureError } from '../../support/errors.js';
import type { TaskRunner } from '../shared/thread-task.js';

export function serveTasks(_runners: Readonly<Record<string, TaskRunner>>, _deferred: string): void {
  throw new UnsupportedFeatureError('Worker threads are used only on Node and Bun.');
}
