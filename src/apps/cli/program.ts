import { createRequire } from 'node:module';
import { Command, Option } from 'commander';
import type { Program } from './context.js';
import { Context } from './context.js';
import { OUTPUT_FORMATS } from './global-options.js';
import { examples } from './options.js';
import { COMMANDS } from './registry.js';
import { printableLines } from './terminal.js';

const { version } = createRequire(import.meta.url)('icecore/package.json') as { version: string };

function rootCommand(): Command {
  return new Command('icecore')
    .description('Apache Iceberg tables from the terminal.')
    .option('--catalog <name>', "the catalog's name (default: the configured one, or the only one in the database)")
    .option('--uri <uri>', 'where the catalog is: sqlite:///file.db, postgresql://... or https://...')
    .option('--warehouse <location>', 'where new tables go (default: ./warehouse)')
    .option('--credential <id:secret>', "a REST catalog's OAuth client")
    .addOption(new Option('--output <format>', 'how results are printed').choices(OUTPUT_FORMATS).default('text'))
    .option('--keep-formulas', 'in CSV output, leave text that a spreadsheet would run as it is')
    .option('--verbose [bool]', 'show more, and the stack of an error')
    .addOption(new Option('--log-level <level>', 'accepted as PyIceberg does; DEBUG means --verbose').hideHelp())
    .addOption(new Option('--ugi <user>', 'accepted as PyIceberg does').hideHelp())
    .version(version, '--version', 'print the version')
    .helpOption('-h, --help', 'show this help')
    .helpCommand('help [command]', 'show the help of a command')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(printableLines(withoutValue(text))) })
    .showHelpAfterError('Add --help to see the usage and examples.')
    .exitOverride()
    .addHelpText(
      'after',
      examples(
        'import shop.orders orders.csv',
        'scan shop.orders --filter "quantity > 2" --limit 10',
        'scan shop.orders --as-of "2h ago"',
        'demo',
      ),
    );
}

/** A mistyped `--credential=...` must not put its secret in a log. */
function withoutValue(message: string): string {
  return message.replace(/(unknown option '--[^=\s]+)=.*'/s, "$1'");
}

/** PyIceberg writes `--verbose true`, and everyone else a bare `--verbose`, which must not swallow the next word. */
export function normalised(argv: readonly string[]): string[] {
  const isValue = (word = '') => /^(true|false|yes|no|on|off|[tfyn01])$/i.test(word);
  return argv.map((word, i) => (word === '--verbose' && !isValue(argv[i + 1]) ? '--verbose=true' : word));
}

/** With only the command that `argv` names, or with all if it names none. */
export async function buildProgram(argv: readonly string[]): Promise<Program> {
  const program = rootCommand();
  const context = new Context(() => program.opts());
  const takesValue = (word?: string) => program.options.some((o) => o.long === word && (o.required || o.optional));
  const named = argv.find((word, i) => !word.startsWith('-') && !takesValue(argv[i - 1]));
  const all = Object.entries(COMMANDS).flatMap(([heading, commands]) =>
    Object.entries(commands).map(([name, load]) => ({ heading, name, load })),
  );
  const wanted = all.some(({ name }) => name === named) ? all.filter(({ name }) => name === named) : all;
  const modules = await Promise.all(wanted.map(({ load }) => load()));
  for (const [i, { heading, name }] of wanted.entries()) {
    modules[i].define(program.command(name).helpGroup(heading), context, () => buildProgram([]));
  }
  return { program, context };
}
