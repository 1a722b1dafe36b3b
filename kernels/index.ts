// The innermost loops, in AssemblyScript. The build compiles them into dist/wasm/, which `#kernels` names.
// They allocate nothing and check only what they say. Every region that one reads or writes is followed by at least
// 64 spare bytes, so that it can move whole words.
export { compareToLiteral } from './compare';
export { addBytes, addWords, isConstant, rehash } from './dictionary';
export { extremesOfBytes, extremesOfEntries, extremesOfFloats, extremesOfIntegers } from './extremes';
export { gatherBytes, gatherFixed, gatherShortBytes, longestLength, spread, sumLengths } from './gather';
export { hashKeys, siftHashes } from './hash';
export { greatest, readHybrid, writeHybrid } from './hybrid';
export { keepSlots, levelsToBits, listOffsets, narrowLevels } from './levels';
export { matchPlainBytes, readPlainBytes, skipPlainBytes, widenIntegers, writePlainBytes } from './plain';
export { mixBytes, mixFixed, seedHashes } from './row-hash';
export { findAddresses, lengthsToOffsets, scatterBytes, scatterFixed, scatterLengths, takeSlots } from './scatter';
export { addToWords } from './words';
