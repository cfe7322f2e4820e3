// Fetches the file behind a link or a form that has `data-download`, so that an expired session is renewed and a
// refusal is shown beside it. Without scripts, the browser follows the link itself.

import { download } from "./page.js";
import { askToSignIn, problemOf, renew } from "./session.js";
import { withLabels } from "./wording.js";

/** Resolves to an error message or an empty string. */
async function save(/** @type {string} */ url) {
  let response = await fetch(url);
  if (response.status === 401) {
    if (await renew()) response = await fetch(url);
    else askToSignIn();
  }
  if (!response.ok) return problemOf(response);
  const name = /filename="([^"]+)"/.exec(response.headers.get("Content-Disposition") ?? "")?.[1];
  download(name ?? "parapet", await response.blob());
  return "";
}

/** @param {Element} control @param {string} url */
async function start(control, url) {
  if (control.hasAttribute("aria-busy")) return;
  const place = control.closest("td, .card-body, .page-header") ?? control;
  place.querySelector(".download-problem")?.remove();
  control.setAttribute("aria-busy", "true");
  const problem = await save(url).catch(
    () => "Parapet cannot be reached. Check your connection and try again.",
  );
  control.removeAttribute("aria-busy");
  if (!problem) return;
  const alert = place.appendChild(document.createElement("p"));
  Object.assign(alert, {
    className: "field-error download-problem",
    role: "alert",
    textContent: withLabels(problem, place),
  });
}

document.addEventListener("click", (event) => {
  const link = event.target instanceof Element ? event.target.closest("a[data-download]") : null;
  if (!(link instanceof HTMLAnchorElement)) return;
  event.preventDefault();
  void start(link, link.href);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement && form.hasAttribute("data-download"))) return;
  event.preventDefault();
  const query = new URLSearchParams();
  for (const [name, value] of new FormData(form)) if (typeof value === "string") query.append(name, value);
  void start(event.submitter ?? form, `${form.action}?${query.toString()}`);
});
