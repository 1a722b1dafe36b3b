import { fetchSignedIn } from './sign-in.js';

/** A route's answer. A failure is an `Error` with the server's message and `status`. */
export async function get(route, parameters, signal) {
  const response = await fetchSignedIn(`explorer/api/${route}?${parameters}`, signal).catch((cause) => {
    throw new Error('The server does not answer. Check that icecore serve is running, and reload.', { cause });
  });
  const body = await response.json().catch(() => undefined);
  if (response.ok && body) return body;
  const { status } = response;
  throw Object.assign(new Error(body?.error?.message ?? `The server answered with status ${status}.`), { status });
}
