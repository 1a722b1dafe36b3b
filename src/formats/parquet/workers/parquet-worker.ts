// What a worker thread runs. platform/node/threads.ts finds this file by its path.
import { serveTasks } from '#platform/serve-tasks';
import { DECODE } from './decode-task.js';
import { ENCODE } from './encode-task.js';
import { PATCH } from './patch-task.js';
import { SIFT } from './sift-task.js';

serveTasks(Object.fromEntries([DECODE, ENCODE, PATCH, SIFT].map(({ name, run }) => [name, run])));
