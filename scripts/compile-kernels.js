// Compiles kernels/ to WebAssembly, as a module that holds the bytes.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import asc from 'assemblyscript/asc';

const FLAGS = '--runtime stub --enable simd --initialMemory 16 -O3 --noAssert --outFile kernels.wasm'.split(' ');

export async function compileKernels(root) {
  let binary;
  const { error } = await asc.main(['kernels/index.ts', '--baseDir', root, ...FLAGS], {
    stderr: process.stderr,
    writeFile(_name, contents) {
      binary = contents;
    },
  });
  if (error) throw error;
  const text = `export const KERNELS = '${Buffer.from(binary).toString('base64')}';\n`;
  writeFileSync(join(root, 'dist/columns/kernels-binary.js'), text);
}
