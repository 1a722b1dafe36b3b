// What may follow on a command line. The shells' scripts only pass the words on, so they never go out of date.
import type { Command } from 'commander';
import type { Context, Program } from './context.js';
import { printable } from './terminal.js';

/** The last word is the one being typed, and may be empty. With no candidates, the shell offers files. */
export async function candidatesFor({ program, context }: Program, words: readonly string[]): Promise<string[]> {
  const [before, typed] = [words.slice(0, -1), words.at(-1) ?? ''];
  try {
    const all = await allCandidates(program, context, before, typed);
    return all.filter((word) => word.startsWith(typed) && printable(word) === word);
  } finally {
    await context.close();
  }
}

async function allCandidates(program: Command, context: Context, before: string[], typed: string): Promise<string[]> {
  let [command, position] = [program, 0];
  const options = () => (command === program ? program.options : [...command.options, ...program.options]);
  for (let i = 0; i < before.length; i++) {
    const [, word, attached] = /^(--[^=]+)=(.*)$/s.exec(before[i]) ?? [undefined, before[i]];
    const option = options().find(({ long }) => long === word);
    const child = position === 0 && command.commands.find((each) => each.name() === word);
    if (option?.required) {
      const value = attached ?? before[++i];
      if (value === undefined) return option.argChoices ?? [];
      if (program.options.includes(option)) program.setOptionValue(option.attributeName(), value);
    } else if (child) command = child;
    else if (!word.startsWith('-') && word !== 'help') position++;
  }
  if (typed.startsWith('-'))
    return [...options().flatMap(({ long, hidden }) => (long && !hidden ? [long] : [])), '--help'];
  if (command.commands.length > 0)
    return command
      .createHelp()
      .visibleCommands(command)
      .map((each) => each.name());
  const argument = command.registeredArguments[position];
  if (argument?.argChoices) return argument.argChoices;
  if (!/^(table|namespace|identifier)$/.test(argument?.name() ?? '') || /[/\\]/.test(typed)) return [];
  return namesIn(context, typed, argument.name()).catch(() => []);
}

/** Only the namespaces that can hold a match are listed. */
async function namesIn(context: Context, typed: string, kind: string, parent: string[] = []): Promise<string[]> {
  const catalog = await context.catalog();
  const names: string[] = [];
  for (const namespace of await catalog.listNamespaces(parent)) {
    const name = namespace.join('.');
    if (namespace.length <= parent.length || !(name.startsWith(typed) || typed.startsWith(`${name}.`))) continue;
    if (kind !== 'table') names.push(name);
    if (kind !== 'namespace') for (const table of await catalog.listTables(namespace)) names.push(table.join('.'));
    for (const below of await namesIn(context, typed, kind, namespace)) names.push(below);
  }
  return names;
}
