// Runs one case on Node, Bun or Deno. The process must then end by itself.
import process from 'node:process';
import { NETWORK_CASES } from '../contract/network.js';
import { READING_CASES } from '../contract/reading.js';
import { runCase } from '../contract/run-case.js';
import { SYSTEM_CASES } from '../contract/system.js';
import { TABLE_CASES } from '../contract/tables.js';

await runCase({ ...TABLE_CASES, ...READING_CASES, ...NETWORK_CASES, ...SYSTEM_CASES }, JSON.parse(process.argv[2]));
process.stdout.write('done');
