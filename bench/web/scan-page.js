import { steps } from './scan-steps.js';

globalThis.steps = steps;
