// The WebAssembly kernels of this thread, and their memory: a stack that holds their inputs and outputs.
import { WASM } from '#kernels';
import { MEMORY } from '#platform';
import { wasmFactory } from '../../platform/shared/wasm.js';
import { bytesOf } from '../../support/bytes.js';
import { CorruptFileError } from '../../support/errors.js';
import type { KernelExports } from './kernel-exports.js';
import type { BytesVector, FixedVector } from './vector.js';

/** A vector, and the addresses of its copy in the kernels' memory. A fixed one has no `offsets`. */
export interface Placed {
  readonly vector: FixedVector | BytesVector;
  readonly data: number;
  readonly offsets: number;
}

const SLACK = 64;
const PAGE = 2 ** 16;

const instantiate = wasmFactory<KernelExports>(WASM);
let current: Kernels | undefined;

/** With an empty stack. Use it synchronously, and call nothing meanwhile that uses it too. */
export function freshKernels(): Kernels {
  if (!current || current.size > MEMORY.wasmInstance) current = new Kernels();
  current.top = 0;
  return current;
}

export class Kernels {
  readonly run: KernelExports;
  /** Where free memory starts. Set it back to release what was added since. */
  top = 0;
  /** All of it. It is replaced as it grows. */
  memory: Uint8Array;
  #buffer: ArrayBuffer;

  constructor() {
    this.run = instantiate();
    this.#buffer = this.run.memory.buffer;
    this.memory = new Uint8Array(this.#buffer);
  }

  get size(): number {
    return this.memory.length;
  }

  /** Returns the address of `length` bytes. Views that were made before it may be detached. */
  reserve(length: number): number {
    const address = this.top;
    this.top += Math.ceil(length / 16) * 16 + SLACK;
    if (this.top >= 2 ** 31) throw new CorruptFileError('a page takes 2 GiB or more');
    if (this.top > this.size) {
      this.run.memory.grow(Math.ceil((this.top - this.size) / PAGE));
      this.#buffer = this.run.memory.buffer;
      this.memory = new Uint8Array(this.#buffer);
    }
    return address;
  }

  put(values: ArrayBufferView): number {
    const address = this.reserve(values.byteLength);
    this.memory.set(bytesOf(values), address);
    return address;
  }

  place(vector: FixedVector | BytesVector): Placed {
    return { vector, data: this.put(vector.data), offsets: vector.kind === 'bytes' ? this.put(vector.offsets) : 0 };
  }

  /** The address of offsets by which even fixed values can be taken as byte arrays. */
  offsetsOf({ vector, offsets }: Placed): number {
    if (vector.kind === 'bytes') return offsets;
    const address = this.reserve((vector.length + 1) * 4);
    const words = this.words(address, vector.length + 1);
    for (let i = 0; i < words.length; i++) words[i] = i * vector.width;
    return address;
  }

  bytes(address: number, length: number): Uint8Array {
    return new Uint8Array(this.#buffer, address, length);
  }

  words(address: number, count: number): Int32Array {
    return new Int32Array(this.#buffer, address, count);
  }
}
