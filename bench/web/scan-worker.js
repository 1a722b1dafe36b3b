import { steps } from './scan-steps.js';
import { workerOf } from './worker-of.js';

export default workerOf({ ...steps, nothing: () => null });
