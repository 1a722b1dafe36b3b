// The link's token. It is no cookie, as a browser would send that to every other port of this machine too.
import { current, href } from './address.js';

const STORED_AS = 'icecore-token';
/** For a browser that stores nothing. */
let unstored;

function token() {
  try {
    return localStorage.getItem(STORED_AS);
  } catch {
    return unstored;
  }
}

function store(value) {
  try {
    if (value) localStorage.setItem(STORED_AS, value);
    else localStorage.removeItem(STORED_AS);
  } catch {
    unstored = value;
  }
}

function send(path, bearer, signal) {
  // Not relative to the document, as `fetch` refuses an address that has a password in it.
  const url = new URL(path, location.origin + location.pathname);
  return fetch(url, { signal, headers: bearer ? { authorization: `Bearer ${bearer}` } : {} });
}

/** Takes a token out of the address, and keeps it if the server knows it: an old link signs nobody out. */
export async function signInFromAddress() {
  const offered = current().get('token');
  if (offered === null) return;
  history.replaceState(null, '', href({ token: undefined }));
  const response = await send('v1/config', offered).catch(() => undefined);
  if (response?.ok) store(offered);
}

export async function fetchSignedIn(path, signal) {
  const sent = token();
  const response = await send(path, sent, signal);
  if (response.status !== 401 || !sent) return response;
  // It was an earlier run's, and stands in the way of a password that the browser may hold.
  if (token() === sent) store(undefined);
  return send(path, token(), signal);
}
