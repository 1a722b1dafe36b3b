import { hostname, networkInterfaces } from 'node:os';
import { Argument, type Command } from 'commander';
import type { Engine } from '../../spark/engine-settings.js';
import type { Context } from '../context.js';
import { examples, UsageError } from '../options.js';
import { tokensIn } from '../server-tokens.js';

interface Flags {
  readonly server?: string;
  readonly token: boolean;
  readonly showSecrets?: boolean;
}

interface ServerToken {
  readonly token: string | undefined;
  /** It is the one that the server makes for itself, which the user has no other way to learn. */
  readonly isKept: boolean;
}

const NO_TOKEN: ServerToken = { token: undefined, isKept: false };

export function define(command: Command, context: Context): void {
  command
    .description('print the settings with which another engine opens this catalog')
    .addArgument(new Argument('<engine>').choices(['spark', 'duckdb', 'trino', 'pyiceberg']))
    .option('--server <url>', 'go through "icecore serve" at this address, with its token')
    .option('--no-token', 'for a server that was started with --no-token')
    .option('--show-secrets', 'print your own tokens, keys and passwords instead of FILL_IN')
    .addHelpText(
      'after',
      examples('connect pyiceberg > .pyiceberg.yaml', 'connect spark --server http://127.0.0.1:8181'),
    )
    .action(async (engine: Engine, { server, token: hasToken, showSecrets }: Flags) => {
      if (server !== undefined && !/^https?:$/.test(URL.parse(server)?.protocol ?? '')) {
        throw new UsageError('Write --server as an address such as http://127.0.0.1:8181.');
      }
      const { connectionOf, throughServer } = await import('../../spark/connection.js');
      const { engineSettings, withoutSecrets } = await import('../../spark/engine-settings.js');
      const direct = connectionOf(await context.catalog());
      const needsServer = direct.kind !== 'rest' && (engine === 'duckdb' || engine === 'trino');
      const uri = server ?? (needsServer ? 'http://127.0.0.1:8181' : undefined);
      const { token, isKept } = uri && hasToken ? await tokenFor(context, uri, direct.kind !== 'rest') : NO_TOKEN;
      const connection = uri ? throughServer(direct, uri, token) : direct;
      const complete = engineSettings(engine, connection);
      const masked = uri && isKept ? throughServer(withoutSecrets(direct), uri, token) : withoutSecrets(connection);
      const settings = showSecrets ? complete : engineSettings(engine, masked);
      await context.printResult({ engine, settings }, settings);
      if (needsServer && !server) context.notice('These go through the REST catalog. Start it with "icecore serve".');
      if (isKept) context.notice("These hold the server's token. Keep them where only you can read them.");
      if (settings !== complete) context.notice('Replace each FILL_IN with its secret, or add --show-secrets.');
    });
}

/** The kept token is made here if need be, so that settings may be printed before the server first starts. */
async function tokenFor(context: Context, uri: string, canBeServed: boolean): Promise<ServerToken> {
  const given = tokensIn('ICECORE_SERVER_TOKEN') ?? tokensIn('ICECORE_SERVER_READ_ONLY_TOKEN');
  if (given) return { token: given[0], isKept: false };
  if (canBeServed && (await isThisMachine(uri))) {
    const { keptToken } = await import('../../server/token-file.js');
    return { token: (await keptToken(await context.catalog(), context.notice)).token, isKept: true };
  }
  context.notice("That server's token is not kept here. Give it in ICECORE_SERVER_TOKEN, or in place of FILL_IN.");
  return { token: 'FILL_IN', isKept: false };
}

async function isThisMachine(uri: string): Promise<boolean> {
  const { isLoopback } = await import('../../server/guards.js');
  const host = new URL(uri).hostname.replace(/^\[(.*)\]$/, '$1');
  if (isLoopback(host) || ['0.0.0.0', '::', hostname().toLowerCase()].includes(host)) return true;
  return Object.values(networkInterfaces()).some((addresses) => addresses?.some(({ address }) => address === host));
}
