import { Argument, type Command } from 'commander';
import type { Context, Program } from '../context.js';
import { examples } from '../options.js';

// Candidates are table names, which anyone may have chosen: no script lets its shell expand one.
const SCRIPTS: Record<string, string> = {
  bash: `_icecore() {
  local line="\${COMP_LINE:0:COMP_POINT}" words candidate
  read -ra words <<< "$line"
  [[ "$line" == *' ' ]] && words+=('')
  COMPREPLY=()
  while IFS= read -r candidate; do
    COMPREPLY+=("$(printf '%q' "$candidate")")
  done < <(icecore completion bash -- "\${words[@]}" 2>/dev/null)
}
complete -o default -F _icecore icecore`,
  zsh: `#compdef icecore
_icecore() {
  local -a candidates
  candidates=(\${(f)"$(icecore completion zsh -- "\${(@Q)words[1,CURRENT]}" 2>/dev/null)"})
  if (( $#candidates )); then compadd -a candidates; else _files; fi
}
compdef _icecore icecore`,
  fish: `function __icecore_candidates
  set -l typed (commandline -ct)
  icecore completion fish -- (commandline -opc) "$typed" 2>/dev/null
end
complete -c icecore -f -n 'count (__icecore_candidates) >/dev/null' -a '(__icecore_candidates)'`,
};

export function define(command: Command, context: Context, wholeProgram: () => Promise<Program>): void {
  command
    .description('print the script that lets a shell complete commands, flags and table names')
    .addArgument(new Argument('<shell>').choices(Object.keys(SCRIPTS)))
    .argument('[words...]', 'for the script: a command line, whose last word is completed')
    .addHelpText(
      'after',
      examples(
        'completion bash >> ~/.bashrc',
        'completion zsh >> ~/.zshrc',
        'completion fish > ~/.config/fish/completions/icecore.fish',
      ),
    )
    .action(async (shell: string, words: string[]) => {
      if (words.length === 0) return context.print(SCRIPTS[shell]);
      const candidates = await (await import('../complete.js')).candidatesFor(await wholeProgram(), words.slice(1));
      if (candidates.length > 0) await context.print(candidates.join('\n'));
    });
}
