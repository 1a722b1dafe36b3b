import { ERRANDS } from '../contract/errands.js';
import { NETWORK_CASES } from '../contract/network.js';
import { READING_CASES } from '../contract/reading.js';
import { runCase } from '../contract/run-case.js';
import { TABLE_CASES } from '../contract/tables.js';
import { BROWSER_CASES, WEB_CASES } from '../contract/web.js';

export const run = (call) =>
  runCase({ ...TABLE_CASES, ...READING_CASES, ...NETWORK_CASES, ...WEB_CASES, ...BROWSER_CASES, ...ERRANDS }, call);
