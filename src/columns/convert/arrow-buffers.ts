interface ArrowData {
  readonly values?: unknown;
  readonly children?: readonly ArrowData[];
}

/** The memory of a record batch's values. */
export function buffersOfBatch({ data }: { readonly data: unknown }): ArrayBufferView[] {
  const collect = ({ values, children = [] }: ArrowData): ArrayBufferView[] => [
    ...(ArrayBuffer.isView(values) ? [values] : []),
    ...children.flatMap(collect),
  ];
  return collect(data as ArrowData);
}

/** Those that hold nothing else: small arrays may be cut from a pool. */
export function ownedBuffersOf(batch: { readonly data: unknown }): ArrayBufferLike[] {
  const owns = ({ byteLength, buffer }: ArrayBufferView) => byteLength > 0 && byteLength === buffer.byteLength;
  return buffersOfBatch(batch)
    .filter(owns)
    .map(({ buffer }) => buffer);
}
