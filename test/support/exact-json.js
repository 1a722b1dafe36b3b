// JSON whose integers beyond 2^53 are bigints, for talking to peers. It is independent of the parser under test.
const MARK = '\u0000bigint:';
const TOKEN = /"(?:[^"\\]+|\\.)*"|-?\d[\d.eE+-]*/g;

export function parseJson(text) {
  const isLarge = (token) => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  const marked = text.replace(TOKEN, (token) => (isLarge(token) ? JSON.stringify(MARK + token) : token));
  return JSON.parse(marked, (_, value) =>
    typeof value === 'string' && value.startsWith(MARK) ? BigInt(value.slice(MARK.length)) : value,
  );
}

export function stringifyJson(value) {
  const marked = JSON.stringify(value, (_, each) => (typeof each === 'bigint' ? MARK + each : each));
  return marked.replace(/"\\u0000bigint:(-?\d+)"/g, '$1');
}
