// Compiles kernels/ to WebAssembly, and puts it into dist/wasm/ beside the codecs'.
import asc from 'assemblyscript/asc';
import { copyCodecs, writeWasm } from './wasm-modules.js';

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
  writeWasm(root, 'kernels', Buffer.from(binary));
  copyCodecs(root);
}
