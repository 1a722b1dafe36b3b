import { Argument, type Command } from 'commander';
import type { Engine } from '../../spark/engine-settings.js';
import type { Context } from '../context.js';
import { examples, UsageError } from '../options.js';

interface Flags {
  readonly server?: string;
  readonly showSecrets?: boolean;
}

export function define(command: Command, context: Context): void {
  command
    .description('print the settings with which another engine opens this catalog')
    .addArgument(new Argument('<engine>').choices(['spark', 'duckdb', 'trino', 'pyiceberg']))
    .option('--server <url>', 'go through "icecore serve" at this address, with the token in ICECORE_SERVER_TOKEN')
    .option('--show-secrets', 'print tokens, keys and passwords instead of FILL_IN')
    .addHelpText(
      'after',
      examples('connect pyiceberg > .pyiceberg.yaml', 'connect spark --server http://127.0.0.1:8181 > spark.conf'),
    )
    .action(async (engine: Engine, { server, showSecrets }: Flags) => {
      if (server !== undefined && !/^https?:$/.test(URL.parse(server)?.protocol ?? '')) {
        throw new UsageError('Write --server as an address such as http://127.0.0.1:8181.');
      }
      const { connectionOf, throughServer } = await import('../../spark/connection.js');
      const { engineSettings, withoutSecrets } = await import('../../spark/engine-settings.js');
      const direct = connectionOf(await context.catalog());
      const needsServer = direct.kind !== 'rest' && (engine === 'duckdb' || engine === 'trino');
      const uri = server ?? (needsServer ? 'http://127.0.0.1:8181' : undefined);
      const connection = uri ? throughServer(direct, uri, process.env.ICECORE_SERVER_TOKEN) : direct;
      const complete = engineSettings(engine, connection);
      const settings = showSecrets ? complete : engineSettings(engine, withoutSecrets(connection));
      await context.printResult({ engine, settings }, settings);
      if (needsServer && !server) context.notice('These go through the REST catalog. Start it with "icecore serve".');
      if (settings !== complete) context.notice('Replace each FILL_IN with its secret, or add --show-secrets.');
    });
}
