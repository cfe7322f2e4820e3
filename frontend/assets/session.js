// The browser's side of a session. Tokens live in HttpOnly cookies, so no script ever holds one.
// This is JavaScript rather than Rust so that signing in and out never waits for WebAssembly.

/**
 * @param {string} route
 * @param {RequestInit} [init]
 */
function auth(route, init) {
  return fetch(`/api/v1/auth/${route}`, { cache: "no-store", ...init });
}

/**
 * Whether the server accepted the session. An outage throws, so that it is not mistaken for being signed out.
 * @param {Response} response
 */
function accepted(response) {
  if (response.ok) return true;
  if (response.status === 401) return false;
  throw new Error(`The server returned ${String(response.status)}.`);
}

export async function signedIn() {
  return accepted(await auth("me"));
}

/**
 * Renews the access cookie if necessary, and returns whether it is now valid. A refresh token works only
 * once, so tabs share a lock, and each first checks whether another has already renewed.
 * @returns {Promise<boolean>}
 */
export async function renew() {
  const attempt = async () => (await signedIn()) || accepted(await auth("refresh", { method: "POST" }));
  // Browsers offer Web Locks on HTTPS and on localhost only.
  return isSecureContext ? await navigator.locks.request("parapet-refresh", attempt) : await attempt();
}

/**
 * @param {string} email
 * @param {string} password
 */
export function signIn(email, password) {
  return auth("login", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ email, password }),
  });
}

/** Renews first, because revoking the refresh token needs a valid access token. */
export async function signOut() {
  if (await renew()) accepted(await auth("logout", { method: "POST" }));
}

/**
 * Navigates to the sign-in page, which returns to `next` afterwards.
 * @param {string} [next]
 */
export function askToSignIn(next = location.pathname + location.search) {
  location.replace(`/sign-in?${new URLSearchParams({ next }).toString()}${location.hash}`);
}

/**
 * Navigates to the identity provider's URL in a response. Resolves to an error message or an empty string.
 * @param {Response} response
 */
async function leaveForProvider(response) {
  if (!response.ok) return problemOf(response);
  /** @type {unknown} */
  const body = await response.json();
  location.assign(/** @type {{ url: string }} */ (body).url);
  return "";
}

/** The message of a response that is not a success. */
export async function problemOf(/** @type {Response} */ response) {
  /** @type {unknown} */
  const body = await response.json().catch(() => null);
  if (body instanceof Object && "detail" in body && typeof body.detail === "string") return body.detail;
  return `The server returned ${String(response.status)}. Try again in a moment.`;
}

/** Connects the signed-in user to an identity at the organisation's provider. */
export async function connect() {
  await renew();
  return leaveForProvider(await auth("sso/connection", { method: "POST" }));
}

/**
 * Whether a password or link was valid, but gave no session because single sign-on is required.
 * @param {Response} response
 */
export async function needsSso(response) {
  if (response.status !== 403) return false;
  /** @type {unknown} */
  const body = await response
    .clone()
    .json()
    .catch(() => null);
  return body instanceof Object && "code" in body && body.code === "sso_required";
}

/**
 * Continues to the provider with that password or link, which connects the account to the identity there.
 * @param {Record<string, string>} evidence
 */
export async function enrol(evidence) {
  const headers = { "Content-Type": "application/json" };
  return leaveForProvider(
    await auth("sso/enrol", { method: "POST", headers, body: JSON.stringify(evidence) }),
  );
}
