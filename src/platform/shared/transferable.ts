/** Small buffers may be shared, like the empty one, and are cheaper to copy or collect than to move. */
export function transferable(views: readonly ArrayBufferView[]): ArrayBuffer[] {
  return [...new Set(views.map((view) => view.buffer as ArrayBuffer))].filter((buffer) => buffer.byteLength > 8192);
}
