// Node takes longer to find and link some two hundred small modules than to run them. So the modules that every
// program loads are joined into dist/core.js, and each is replaced by a re-export from it, which keeps one copy of
// every class for the modules that load later.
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
  const list = (index, spell) =>
    names[index].map((name) => spell(name, `_${index}_${names[index].indexOf(name)}`)).join(', ');
  const entry = files.map(
    (file, index) => `export { ${list(index, (name, unique) => `${name} as ${unique}`)} } from './${file}';`,
  );
  const { outputFiles } = await bundle(entry.join('\n'));

  const text = outputFiles[0].text.replace(
    // Importing one of Node's modules evaluates its lazy getters, which load many more.
    /^import (.+) from ("node:.+");$/gm,
    (_, bindings, name) => `const ${bindings.replaceAll(' as ', ': ')} = process.getBuiltinModule(${name});`,
  );
  // esbuild renames a class that refers to itself, and users see that name. Setting `name` instead would keep V8
  // from optimising the constructor.
  const renamed = [...text.matchAll(/^var (\w+) = class _\1\b/gm)].map(([, name]) => name);
  const named = text.replace(new RegExp(`\\b_(${renamed.join('|')})\\b`, 'g'), '$1');
  // Less text is parsed sooner. Names stay, for stack traces.
  const { code } = await transform(named, {
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
  });
  writeFileSync(join(dist, 'core.js'), code);
  files.forEach((file, index) => {
    const core = posix.join(posix.relative(posix.dirname(file), '.'), 'core.js');
    const exported = list(index, (name, unique) => `${unique} as ${name}`);
    writeFileSync(join(dist, file), `export { ${exported} } from '${core.startsWith('.') ? core : `./${core}`}';\n`);
  });
}
