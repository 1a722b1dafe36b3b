// Node takes longer to find and link some two hundred small modules than to run them. So the modules that every
// program loads are joined into dist/core.js, and each is replaced by a re-export from it, which keeps one copy of
// every class for the modules that load later. Exports are copied once, so a joined module may not reassign one.
import { readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, posix, relative, sep } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build, transform } from 'esbuild';

export async function joinCore(dist) {
  const inDist = (path) => `./${relative(dist, path).split(sep).join('/')}`;
  const keepPlaces = {
    name: 'keep-places',
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
        kind === 'dynamic-import' ? { path: inDist(join(resolveDir, path)), external: true } : undefined,
      );
      onResolve({ filter: /^#platform/ }, ({ kind, path }) => {
        const file = join(dist, 'platform/node', `${path.slice('#platform/'.length) || 'index'}.js`);
        return kind === 'dynamic-import' ? { path: inDist(file), external: true } : { path: file };
      });
      onLoad({ filter: /\.js$/ }, ({ path }) => ({
        contents: readFileSync(path, 'utf8').replace(
          /new URL\('(\.[^']+)', import\.meta\.url\)/g,
          (_, target) => `new URL('${inDist(join(dirname(path), target))}', import.meta.url)`,
        ),
      }));
    },
  };
  const bundle = (contents) =>
    build({
      stdin: { contents, resolveDir: dist },
      absWorkingDir: dist,
      bundle: true,
      format: 'esm',
      platform: 'node',
      packages: 'external',
      treeShaking: false,
      metafile: true,
      write: false,
      plugins: [keepPlaces],
    });

  const { metafile } = await bundle("import './index.js';");
  const files = Object.keys(metafile.inputs).filter((file) => file !== '<stdin>');
  const names = await Promise.all(
    files.map(async (file) => Object.keys(await import(pathToFileURL(join(dist, file))))),
  );
  const entry = files.map(
    (file, index) => `import { ${names[index].map((name, at) => `${name} as ${alias(index, at)}`)} } from './${file}';`,
  );
  const everyAlias = names.flatMap((exported, index) => exported.map((_, at) => alias(index, at)));
  // V8 searches a module's exports one by one for each name that it compiles, so they all go into one object.
  const { outputFiles } = await bundle(`${entry.join('\n')}\nexport const joined = { ${everyAlias.join(', ')} };`);
  const text = outputFiles[0].text.replace(
    // Importing one of Node's modules evaluates its lazy getters, which load many more.
    /^import (.+) from ("node:.+");$/gm,
    (_, bindings, name) => `const ${bindings.replaceAll(' as ', ': ')} = process.getBuiltinModule(${name});`,
  );
  const exportAt = text.lastIndexOf('\nexport {');
  const script = await shortened(withClassNames(text.slice(0, exportAt)));
  writeFileSync(join(dist, 'core.js'), script + text.slice(exportAt));

  files.forEach((file, index) => {
    const core = posix.join(posix.relative(posix.dirname(file), '.'), 'core.js');
    const from = core.startsWith('.') ? core : `./${core}`;
    const bindings = names[index].map((name, at) => `${alias(index, at)}: ${name}`).join(', ');
    writeFileSync(join(dist, file), `import { joined } from '${from}';\nexport const { ${bindings} } = joined;\n`);
  });
}

const alias = (fileIndex, exportIndex) => `_${fileIndex}_${exportIndex}`;

/**
 * esbuild renames a class that refers to itself, and users see that name. Setting `name` instead would keep V8 from
 * optimising the constructor.
 */
function withClassNames(script) {
  const renamed = [...script.matchAll(/^var (\w+) = class _\1\b/gm)].map(([, name]) => name);
  return script
    .replace(/^var (\w+) = class _\1\b/gm, 'class $1')
    .replace(new RegExp(`\\b_(${renamed.join('|')})\\b`, 'g'), '$1');
}

/** Less text is parsed sooner. esbuild keeps the top-level names of a script, as stack traces need, but not of a module. */
async function shortened(script) {
  const { code } = await transform(`'use strict';${script.replaceAll('import.meta', 'IMPORT_META')}`, {
    minify: true,
    lineLimit: 200,
  });
  return code.replaceAll('IMPORT_META', 'import.meta');
}
