// Reads a declaration file. The compiler starts each statement at the margin, which is all the parsing that this needs.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** A line break before a statement, or before its comment. */
const BETWEEN_STATEMENTS =
  /(?<!\*\/)\n(?=(?:\/\*\*(?:[^*]|\*(?!\/))*\*\/\n)*(?:import|export|declare|interface|type) )/;
const DECLARATION = /^(?:export )?(?:declare )?(?:abstract )?(?:class|interface|type|function|const) ([\w$]+)/;
const LINK = /^(import|export) (type )?\{(.*)\}(?: from ['"](.+)['"])?;$/;
export const INLINE_IMPORT = /import\(['"](\.[^'"]+)['"]\)\.([\w$]+)/g;
const modules = new Map();

export const declarationFile = (from, path) => join(dirname(from), path.replace(/\.js$/, '.d.ts'));
export const withoutComments = (text) => text.replace(/^ *\/\*\*[\s\S]*?\*\/\n/gm, '');

/** By name: `declarations` has the statements, with their comments, and `links` what comes from other modules. */
export function moduleOf(file) {
  if (modules.has(file)) return modules.get(file);
  const declarations = new Map();
  const links = new Map();
  for (const statement of readFileSync(file, 'utf8').trim().split(BETWEEN_STATEMENTS)) {
    const code = withoutComments(statement);
    const name = DECLARATION.exec(code)?.[1];
    if (name) declarations.set(name, [...(declarations.get(name) ?? []), statement]);
    const [, keyword, onlyTypes, names, path] = LINK.exec(code) ?? [];
    for (const entry of names?.split(',') ?? []) {
      const [, isType, original, alias = original] = /(type )?([\w$]+)(?: as ([\w$]+))?/.exec(entry) ?? [];
      if (!original) continue;
      const isExported = keyword === 'export' || links.get(alias)?.isExported;
      links.set(alias, {
        ...(path ? { path, original } : links.get(alias)),
        isExported,
        isValue: !onlyTypes && !isType,
      });
    }
  }
  modules.set(file, { declarations, links });
  return modules.get(file);
}
