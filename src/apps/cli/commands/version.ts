import type { Command } from 'commander';
import type { Context } from '../context.js';
import { examples } from '../options.js';

export function define(command: Command, context: Context): void {
  command
    .description("print icecore's version")
    .addHelpText('after', examples('version --output json'))
    .action(() => {
      const version = command.parent?.version() ?? '';
      return context.printResult({ version }, version);
    });
}
