// The specimens in Express, on SQLite and MongoDB. Serves the cases with their index pages and a login, or lists them.

import { randomUUID } from "node:crypto";
import { readdirSync } from "node:fs";
import cookieParser from "cookie-parser";
import express from "express";
import { WebSocketServer } from "ws";
import { cases, send } from "./pages.js";

const loginForm = `<form method="post"><label>Name <input name="username"></label>
  <label>Password <input name="password" type="password"></label><button>Sign in</button></form>`;

const libraries = { "angular.js": "angular/angular.min.js", "vue.js": "vue/dist/vue.global.prod.js" };

function addLogin(app) {
  const sessions = new Map();
  app.use((req, res, next) => {
    req.user = sessions.get(req.cookies.sid);
    next();
  });
  app.get("/login", (req, res) => send(res, loginForm));
  app.post("/login", (req, res) => {
    const { username, password } = req.body;
    if (username !== process.env.SPECIMENS_USERNAME || password !== process.env.SPECIMENS_PASSWORD) {
      return send(res.status(401), loginForm);
    }
    const id = randomUUID();
    sessions.set(id, username);
    res.cookie("sid", id, { httpOnly: true }).redirect("/");
  });
  app.get("/logout", (req, res) => {
    sessions.delete(req.cookies.sid);
    res.redirect("/login");
  });
}

const requireLogin = (req, res, next) => (req.user ? next() : res.redirect("/login"));

function addIndexes(app) {
  const kinds = [...new Set(cases.map((it) => it.kind))];
  app.get("/", (req, res) =>
    send(res, kinds.map((kind) => `<p><a href="/${kind}/">${kind}</a></p>`).join("")),
  );
  for (const kind of kinds) {
    const group = cases.filter((it) => it.kind === kind);
    const links = group.flatMap(({ name, link }) =>
      [name, `${name}-twin`].map((it) => `<p><a href="/${kind}/${it}/${link}">${it}</a></p>`),
    );
    const guards = group.some((it) => it.login === "/login") ? [requireLogin] : [];
    app.get(`/${kind}/`, guards, (req, res) => send(res, links.join("")));
  }
}

/** Returns what replies to a message, by the path of the WebSocket. */
function addCases(app) {
  const sockets = new Map();
  for (const { kind, name, login, build } of cases) {
    for (const sound of [false, true]) {
      const path = `/${kind}/${name}${sound ? "-twin" : ""}/`;
      const router = express.Router();
      if (login === "/login") router.use(requireLogin);
      build(router, { sound, path, onMessage: (reply) => sockets.set(`${path}socket`, reply) });
      app.use(path, router);
    }
  }
  return sockets;
}

function serve() {
  const app = express().disable("x-powered-by").set("env", "production").set("query parser", "extended");
  app.use(cookieParser(), express.json(), express.urlencoded({ extended: true }), (req, res, next) => {
    req.body ??= {};
    res.set({ "X-Frame-Options": "SAMEORIGIN", "X-Content-Type-Options": "nosniff" });
    next();
  });
  for (const [name, file] of Object.entries(libraries)) {
    app.get(`/:kind/static/${name}`, (req, res) => res.sendFile(file, { root: "node_modules" }));
  }
  addLogin(app);
  addIndexes(app);
  const sockets = addCases(app);

  const server = app.listen(Number(process.env.SPECIMENS_PORT), "127.0.0.1");
  const verifyClient = ({ origin, req }) =>
    sockets.has(req.url) && (!origin || origin === `http://${req.headers.host}`);
  new WebSocketServer({ server, verifyClient }).on("connection", (socket, req) => {
    socket.on("error", console.error);
    socket.on("message", async (message) => {
      try {
        socket.send(await sockets.get(req.url)(String(message)));
      } catch (error) {
        socket.send(JSON.stringify({ error: error.message }));
      }
    });
  });
  // Injected code that throws later must not end the other cases.
  process.on("uncaughtException", console.error);
}

for (const file of readdirSync(new URL("cases", import.meta.url))) {
  if (file.includes("unseen") === (process.env.SPECIMENS_SET === "unseen")) await import(`./cases/${file}`);
}
if (process.argv.includes("--list")) console.log(JSON.stringify(cases, ["kind", "name", "checks", "login"]));
else serve();
