// What a worker thread runs. platform/node/threads.ts finds this file by its path.
import { serveTasks } from '#platform/serve-tasks';
import { DECODE } from './decode-task.js';
import { ENCODE } from './encode-task.js';

serveTasks({ [DECODE.name]: DECODE.run, [ENCODE.name]: ENCODE.run });
