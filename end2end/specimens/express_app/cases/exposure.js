// Data that is open to the wrong people.

import { customers, send, specimen } from "../pages.js";

// The twin serves the same data as plain JSON.
specimen({ kind: "data", name: "badge", checks: "jsonp", login: "/login" }, (router, { sound }) => {
  const show = 'function showBadge(user) { document.querySelector("p").textContent = user.name; }';
  const load = sound
    ? '<script>fetch("info").then((response) => response.json()).then(showBadge);</script>'
    : '<script src="info?callback=showBadge"></script>';
  router.get("/", (req, res) => send(res, `<p></p><script>${show}</script>${load}`));
  router.get("/info", (req, res) => (sound ? res.json(customers[0]) : res.jsonp(customers[0])));
});

// Only the script decides who sees the list.
specimen(
  { kind: "admin", name: "console", checks: "admin-data missing-authentication" },
  (router, { sound }) => {
    const script = `if (localStorage.getItem("role") === "admin") {
      fetch("api/admin/users").then((response) => response.json())
        .then((users) => { document.querySelector("p").textContent = users.length + " users"; });
    }`;
    router.get("/", (req, res) => send(res, "<h1>Console</h1><p>For staff only.</p>", script));
    router.get("/api/admin/users", (req, res) => {
      if (sound && !req.user) res.status(401).json({ error: "Sign in first" });
      else res.json(customers);
    });
  },
);
