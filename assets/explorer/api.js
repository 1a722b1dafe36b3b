/** A route's answer. A failure is an `Error` with the server's message. */
export async function get(route, parameters, signal) {
  // Not relative to the document, as `fetch` refuses an address that has a password in it.
  const url = new URL(`explorer/api/${route}?${parameters}`, location.origin + location.pathname);
  const response = await fetch(url, { signal }).catch((cause) => {
    throw new Error('The server does not answer. Check that icecore serve is running, and reload.', { cause });
  });
  const body = await response.json().catch(() => undefined);
  if (response.ok && body) return body;
  throw new Error(body?.error?.message ?? `The server answered with status ${response.status}.`);
}
