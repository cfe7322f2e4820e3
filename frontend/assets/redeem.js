// Drives the form for an invitation or a reset link. The token is in the URL's fragment.

import { element } from "./page.js";
import { enrol, problemOf } from "./session.js";

/** @typedef {{ email: string, org_id: number, org_name: string, sso_required: boolean }} Holder */

const UNREACHABLE = "Parapet cannot be reached. Check your connection and try again.";

const form = element("redeem", HTMLFormElement);
const passwords = element("passwords", HTMLFieldSetElement);
const password = element("password", HTMLInputElement);
const repeated = element("repeated", HTMLInputElement);
const submit = element("submit", HTMLButtonElement);
const problem = element("problem", HTMLElement);
const introduction = element("holder", HTMLElement);
const action = submit.textContent;
const isInvitation = form.dataset.route === "invitations/accept";

/** @type {Holder | undefined} */
let holder;

/** @param {string} route @param {Record<string, string>} [fields] */
function post(route, fields) {
  return fetch(`/api/v1/auth/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ token: location.hash.slice(1), ...fields }),
  });
}

/** Finds out whom the link is for. Resolves to the reason why it cannot work, or to an empty string. */
async function inspect() {
  if (form.dataset.secureCookies === "true" && !isSecureContext) {
    return "This server needs HTTPS. Open the link with https:// instead.";
  }
  if (location.hash.length <= 1) return "This link is incomplete. Copy all of it, with the part after #.";
  const response = await post("links/inspect");
  if (!response.ok) return problemOf(response);
  /** @type {unknown} */
  const body = await response.json();
  holder = /** @type {Holder} */ (body);
  return "";
}

/** @param {Holder} holder */
function introduce({ email, org_name, sso_required }) {
  const purpose = isInvitation
    ? `You are invited to ${org_name} as ${email}.`
    : `For ${email} at ${org_name}.`;
  return sso_required ? `${purpose} It uses single sign-on, so you need no password.` : purpose;
}

function show(/** @type {string} */ obstacle) {
  problem.textContent = obstacle;
  introduction.textContent = holder ? introduce(holder) : "";
  passwords.hidden = passwords.disabled = !holder || holder.sso_required;
  submit.hidden = submit.disabled = !holder;
  submit.textContent = holder?.sso_required ? "Continue with single sign-on" : action;
}

function prepare() {
  holder = undefined;
  void inspect()
    .catch(() => UNREACHABLE)
    .then(show);
}

/**
 * Submits the form. Resolves to an error message, or to an empty string if the browser is navigating away.
 */
async function attempt() {
  if (holder?.sso_required) {
    if (!isInvitation) return enrol({ token: location.hash.slice(1) });
    // Signing in through the provider accepts the invitation.
    location.assign(`/api/v1/auth/sso/login?org_id=${String(holder.org_id)}`);
    return "";
  }
  if (password.value !== repeated.value) return "The two passwords differ.";
  const response = await post(form.dataset.route ?? "", { password: password.value });
  if (!response.ok) return (await problemOf(response)).replace(/^password:/, "The password");
  location.replace("/");
  return "";
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  problem.textContent = "";
  submit.disabled = true;
  void attempt()
    .catch(() => UNREACHABLE)
    .then((complaint) => {
      problem.textContent = complaint;
      submit.disabled = complaint === "";
    });
});

// Pasting the full link over a truncated one changes only the fragment, and does not reload the page.
addEventListener("hashchange", prepare);
prepare();
