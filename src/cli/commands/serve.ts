import { once } from 'node:events';
import type { Command } from 'commander';
import type { RequestLogEntry } from '../../server/options.js';
import type { Context } from '../context.js';
import { examples, given, parseCount, parseList, UsageError } from '../options.js';

interface Flags {
  readonly host?: string;
  readonly port?: number;
  readonly readOnly?: boolean;
  readonly allowHost?: string[];
  readonly maxBodyBytes?: number;
  readonly quiet?: boolean;
}

const TOKENS_HELP = `
Tokens come from the environment, several separated by commas:
  ICECORE_SERVER_TOKEN            may read and write
  ICECORE_SERVER_READ_ONLY_TOKEN  may only read`;

export function define(command: Command, context: Context): void {
  command
    .description('serve this catalog over the Iceberg REST protocol, with a page to explore it')
    .option('--host <address>', 'where to listen (default: 127.0.0.1); any but a loopback address needs a token')
    .option('--port <number>', 'the port (default: 8181); 0 takes any free one', parseCount)
    .option('--read-only', 'refuse every change')
    .option('--allow-host <names>', 'other host names by which clients reach the server', parseList)
    .option('--max-body-bytes <number>', 'the largest request (default: 16 MiB)', parseCount)
    .option('--quiet', 'log only the requests in which the server failed')
    .addHelpText('after', `${TOKENS_HELP}\n${examples('serve', 'serve --port 9000 --read-only')}`)
    .action(async ({ allowHost: allowedHosts, quiet, ...flags }: Flags) => {
      const tokens = tokensIn('ICECORE_SERVER_TOKEN');
      const readOnlyTokens = tokensIn('ICECORE_SERVER_READ_ONLY_TOKEN');
      const log = (entry: RequestLogEntry) => {
        if (quiet && entry.status < 500) return;
        context.notice(context.options.output.startsWith('json') ? JSON.stringify(entry) : describeRequest(entry));
      };
      const { serve } = await import('../../server/listen.js');
      const { signal } = context;
      const catalog = await context.catalog();
      const server = await serve(catalog, given({ ...flags, allowedHosts, tokens, readOnlyTokens, log }));
      try {
        const mode = flags.readOnly ? ', read-only,' : '';
        await context.printResult({ url: server.url }, `Serving the catalog "${catalog.name}"${mode} at ${server.url}`);
        if (!signal.aborted) await once(signal, 'abort');
      } finally {
        await server.close();
      }
    });
}

function tokensIn(variable: string): string[] | undefined {
  const tokens = process.env[variable]?.split(',').map((token) => token.trim());
  if (tokens?.includes('')) throw new UsageError(`${variable} holds an empty token. Give it a value, or unset it.`);
  return tokens;
}

function describeRequest({ time, method, path, status, durationMs, error }: RequestLogEntry): string {
  return `${time} ${method} ${path} ${status} ${durationMs}ms${error ? ` ${JSON.stringify(error)}` : ''}`;
}
