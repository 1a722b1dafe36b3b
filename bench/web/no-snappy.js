export function snappyUncompress() {
  throw new Error('This bundle has no snappy.');
}

export const snappyUncompressor = () => snappyUncompress;
