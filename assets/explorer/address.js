// All that the page shows follows from its address. It is kept after the `#`, which browsers send to no server.

export function current() {
  return new URLSearchParams(location.hash.slice(1));
}

/** The address with some parameters changed. `undefined` removes one, and an array repeats it. */
export function href(changes, base = current()) {
  const next = new URLSearchParams(base);
  for (const [name, value] of Object.entries(changes)) {
    next.delete(name);
    for (const each of [value ?? []].flat()) next.append(name, each);
  }
  return `#${next}`;
}

/** Places within one view of one commit, which mean nothing in another. */
const PLACES = ['offset', 'node', 'manifest', 'file', 'open', 'manifests', 'files'];

/** Like `href`, but for another view or commit. */
export function hrefAfresh(changes) {
  return href({ ...Object.fromEntries(PLACES.map((name) => [name, undefined])), ...changes });
}

export function go(address) {
  location.hash = address;
}

/** Only the named parameters. */
export function pick(parameters, names) {
  return new URLSearchParams([...parameters].filter(([name]) => names.includes(name)));
}
