#!/usr/bin/env node
import module from 'node:module';

// Node 22 and later can keep compiled code between runs, which shortens every start but the first.
module.enableCompileCache?.();

const { run } = await import('./run.js');
process.exitCode = await run(process.argv.slice(2));
