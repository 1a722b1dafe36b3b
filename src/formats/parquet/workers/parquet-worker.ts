// What a worker thread runs. platform/node/threads.ts finds this file by its path.
import { serveTasks } from '#platform/serve-tasks';
import { TASKS } from './tasks.js';

serveTasks(TASKS, 'decode');
