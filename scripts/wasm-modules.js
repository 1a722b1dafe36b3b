// Writes dist/wasm/, which `#kernels` and `#wasm/NAME` name. Workers compile only an imported .wasm file, and other
// bundlers need a flag for one, so each module comes in both forms.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** The first has no licence file. Its WebAssembly is Zstandard, whose licence is in zstddec's. */
export const CODEC_PACKAGES = ['@bokuweb/zstd-wasm', 'hysnappy', 'zstddec'];

export function writeWasm(root, name, binary) {
  const folder = join(root, 'dist/wasm');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${name}.wasm`), binary);
  writeFileSync(join(folder, `${name}.js`), `export const WASM = '${binary.toString('base64')}';\n`);
  writeFileSync(join(folder, `${name}.workerd.js`), `import wasm from './${name}.wasm';\nexport const WASM = wasm;\n`);
}

/**
 * These packages' own loaders fetch a file or compile bytes, so only their WebAssembly is taken. Their versions are
 * pinned, as src/platform/shared/ calls it directly.
 */
export function copyCodecs(root) {
  const read = (path) => readFileSync(join(root, 'node_modules', path));
  const embedded = (path) => Buffer.from(/["'](AGFzbQ[^"']+)/.exec(read(path).toString())[1], 'base64');
  writeWasm(root, 'zstd', startingSmall(read('@bokuweb/zstd-wasm/dist/web/zstd.wasm')));
  writeWasm(root, 'zstd-decoder', startingSmall(embedded('zstddec/dist/zstddec.mjs')));
  writeWasm(root, 'snappy-encoder', embedded('hysnappy/js/compress.js'));
  writeWasm(root, 'snappy-decoder', embedded('hysnappy/js/uncompress.js'));
}

/** Emscripten starts with 258 pages, an eighth of a Worker's memory. Its stack and data take two, and its heap grows. */
function startingSmall(binary) {
  const at = binary.indexOf(Buffer.from('050701018202808002', 'hex'));
  if (at < 0) throw new Error('The memory section of a zstd module has changed.');
  // Four pages, in as many bytes as before.
  binary.set([0x84, 0x00], at + 4);
  return binary;
}
