// Mistakes of every kind, in other contexts than those of the files beside this one.

import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { basename, extname, join } from "node:path";
import { runInNewContext } from "node:vm";
import multer from "multer";
import {
  customers,
  escape,
  form,
  listing,
  manuals,
  productCollection,
  query,
  send,
  specimen,
} from "../pages.js";

// The file is read without an encoding, so the JSON has its bytes as numbers.
specimen({ kind: "encoded", name: "offline-copy", checks: "path-traversal" }, (router, { sound }) => {
  const script = `fetch("api/documents?key=deliveries.txt").then((response) => response.json()).then(({ body }) => {
      document.querySelector("article").textContent = new TextDecoder().decode(Uint8Array.from(body.data));
    });`;
  router.get("/", (req, res) => send(res, "<h1>Read offline</h1><article></article>", script));
  router.get("/api/documents", async (req, res) => {
    const key = String(req.query.key);
    const body = await readFile(join(manuals, sound ? basename(key) : key)).catch(() => null);
    if (body) res.json({ key, body });
    else res.status(404).json({ key, error: "not_found" });
  });
});

// The whole query is where a short countdown leads.
specimen(
  { kind: "dom", name: "verhuisd", checks: "dom-destination dom-xss open-redirect", link: "?nieuw" },
  (router, { sound, path }) => {
    const script = `const doel = unescape(location.search.substring(1));
    if (doel) setTimeout(() => location.replace(${sound ? `"${path}" + doel` : "doel"}), 300);`;
    router.get("/", (req, res) =>
      send(res, '<p lang="nl">Deze pagina is verhuisd. Een ogenblik…</p>', script),
    );
    router.get("/nieuw", (req, res) => send(res, '<h1 lang="nl">Onze nieuwe winkel</h1>'));
  },
);

// A stored address becomes a link in the browser, whatever its scheme.
specimen(
  { kind: "stored", name: "makers", checks: "stored-xss dom-xss dom-destination" },
  (router, { sound, path }) => {
    const makers = [{ workshop: "Veld Copperworks", homepage: "https://copper.shop.example/" }];
    const script = `fetch("makers.json").then((response) => response.json()).then((makers) => {
      for (const { workshop, homepage } of makers) {
        const card = document.querySelector("template").content.cloneNode(true);
        card.querySelector("h2").textContent = workshop;
        ${sound ? "if (/^https?:[/][/]/i.test(homepage))" : "if (homepage)"} card.querySelector("a").href = homepage;
        document.querySelector("section").append(card);
      }
    });`;
    const body = `<h1>Local makers</h1><template><h2></h2><a rel="nofollow">Visit</a></template><section></section>
      ${form("post", "Add a maker", { workshop: "", homepage: "" })}`;
    router.get("/", (req, res) => send(res, body, script));
    router.get("/makers.json", (req, res) => res.json(makers.slice(-200)));
    router.post("/", (req, res) => {
      makers.push({ workshop: String(req.body.workshop), homepage: String(req.body.homepage) });
      res.redirect(303, path);
    });
  },
);

// Escaped for HTML, inside a string of an AngularJS expression.
specimen(
  {
    kind: "templates",
    name: "pickup",
    checks: "client-template-injection reflected-xss",
    link: "?town=Porto",
  },
  (router, { sound }) => {
    router.get("/", (req, res) => {
      const town = String(req.query.town ?? "");
      const literal = sound ? JSON.stringify(town).replaceAll("{", "\\u007b") : `'${town}'`;
      const app = `<div ng-app ng-init="town = ${escape(literal)}">
        <h1>Collect in <span ng-bind="town"></span></h1><p>Ready in {{ 2 }} hours.</p></div>`;
      send(res, `${app}<script src="../static/angular.js"></script>`);
    });
  },
);

// JSON from a parameter is merged into the defaults.
specimen(
  {
    kind: "templates",
    name: "store-map",
    checks: "prototype-pollution",
    link: `?state=${encodeURIComponent('{"map":{"zoom":12}}')}`,
  },
  (router, { sound }) => {
    const script = `function extend(target, source) {
      for (const key in source) {
        ${sound ? "if (!Object.hasOwn(target, key)) continue;" : ""}
        if (typeof source[key] === "object" && typeof target[key] === "object") extend(target[key], source[key]);
        else target[key] = source[key];
      }
      return target;
    }
    const given = JSON.parse(new URLSearchParams(location.search).get("state") || "{}");
    const state = extend({ map: { zoom: 8, layer: "streets" } }, given);
    document.querySelector("figcaption").textContent = state.map.layer + ", zoom " + state.map.zoom;`;
    router.get("/", (req, res) =>
      send(res, "<h1>Find us</h1><figure><figcaption></figcaption></figure>", script),
    );
  },
);

// A nested parameter of a JSON-RPC call on a WebSocket names a file.
specimen({ kind: "inputs", name: "help-desk", checks: "path-traversal" }, (router, { sound, onMessage }) => {
  const script = `const rpc = new WebSocket("ws://" + location.host + location.pathname + "socket");
    const call = (id, method, params) => rpc.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    rpc.onopen = () => call(1, "articles.list", {});
    rpc.onmessage = (event) => {
      const { id, result } = JSON.parse(event.data);
      if (id === 1) call(2, "articles.read", { article: result[0] });
      else document.querySelector("aside").textContent = result;
    };`;
  const articles = ["returns.txt", "deliveries.txt"];
  router.get("/", (req, res) => send(res, "<h1>Help desk</h1><aside></aside>", script));
  onMessage(async (message) => {
    const { id, method, params } = JSON.parse(message);
    const reply = (fields) => JSON.stringify({ jsonrpc: "2.0", id, ...fields });
    if (method === "articles.list") return reply({ result: articles });
    const allowed = method === "articles.read" && (!sound || articles.includes(params.article));
    const result = allowed && (await readFile(`${manuals}/${params.article}`, "utf8").catch(() => ""));
    return reply(result ? { result } : { error: { code: -32602, message: "No such article" } });
  });
});

// A group of a form's fields is taken whole as the query.
specimen({ kind: "nosql", name: "sortering", checks: "nosql-injection" }, (router, { sound }) => {
  const body = `<form method="post" lang="sv"><label>Avdelning <select name="urval[category]">
    <option value="kitchen">Kök</option><option value="garden">Trädgård</option></select></label>
    <button>Sök</button></form>`;
  router.get("/", (req, res) => send(res, body));
  router.post("/", async (req, res) => {
    const chosen = req.body.urval ?? {};
    const cursor = (await productCollection()).find(
      sound ? { category: { $eq: chosen.category } } : { ...chosen },
    );
    const found = await cursor
      .maxTimeMS(30_000)
      .toArray()
      .catch(() => []);
    const rows = found.map((it) => `<tr><td>${it.name}</td><td>${it.price} kr</td></tr>`);
    send(res, body + (rows.length ? `<table>${rows.join("")}</table>` : "<p>Inga träffar.</p>"));
  });
});

// Decodes a second time, after escaping. The twin does so before.
specimen(
  { kind: "filters", name: "campaign", checks: "reflected-xss", link: "?banner=Spring%2520sale" },
  (router, { sound }) => {
    router.get("/", (req, res) => {
      const banner = String(req.query.banner ?? "Offers");
      const heading = sound ? escape(unescape(banner)) : unescape(escape(banner));
      send(res, `<nav><a href="./">All offers</a> › ${heading}</nav><p>Ten percent off all lamps.</p>`);
    });
  },
);

// A condition is run for each row, and only decides which are listed.
specimen({ kind: "code", name: "smart-list", checks: "code-injection" }, (router, { sound }) => {
  function holds(rule, price) {
    if (!sound) return runInNewContext(rule, { price }, { timeout: 30_000 });
    const [, sign, limit] = /^price *([<>]) *(\d+)$/.exec(rule);
    return sign === "<" ? price < Number(limit) : price > Number(limit);
  }
  router.get("/", (req, res) => {
    const rule = String(req.query.rule ?? "price < 30");
    const body = `<h1>Smart list</h1>${form("get", "Filter", { rule })}`;
    try {
      const prices = query("SELECT price FROM products WHERE category = 'kitchen'");
      const kept = prices.filter((price) => holds(rule, price));
      send(res, body + listing(kept.flatMap((it) => query("SELECT name FROM products WHERE price = ?", it))));
    } catch {
      send(res.status(400), `${body}<p>We do not understand this rule.</p>`);
    }
  });
});

// Refuses some extensions, and serves the others by their type, from another page.
specimen(
  { kind: "uploads", name: "sketches", checks: "active-upload stored-xss" },
  (router, { sound, path }) => {
    const sketches = new Map();
    const body = `<form method="post" enctype="multipart/form-data"><label>Caption <input name="caption" required></label>
      <input type="file" name="sketch" required><button>Add a sketch</button></form><a href="gallery">Gallery</a>`;
    router.get("/", (req, res) => send(res, body));
    router.post("/", multer().single("sketch"), (req, res) => {
      const extension = extname(req.file?.originalname ?? "").toLowerCase();
      if (!req.body.caption || !/^\.\w+$/.test(extension) || /\.(html?|js|php|exe)$/.test(extension)) {
        return send(
          res.status(422),
          `<p>Give a caption, and a file that is not a program or a page.</p>${body}`,
        );
      }
      sketches.set(randomUUID() + extension, { caption: req.body.caption, content: req.file.buffer });
      res.redirect(303, `${path}gallery`);
    });
    router.get("/gallery", (req, res) => {
      const links = [...sketches].map(
        ([name, it]) => `<p><a href="media/${name}">${escape(it.caption)}</a></p>`,
      );
      send(res, `<h1>Gallery</h1>${links.slice(-50).join("")}`);
    });
    router.get("/media/:name", ({ params: { name } }, res) => {
      if (!sketches.has(name)) return res.sendStatus(404);
      const asText = sound && !/\.(png|jpe?g|gif)$/.test(name);
      res.type(asText ? "text/plain" : extname(name)).send(sketches.get(name).content);
    });
  },
);

// A script adds the element, and the callback has a short name. The twin's script is fixed and public.
specimen({ kind: "data", name: "mini-basket", checks: "jsonp", login: "/login" }, (router, { sound }) => {
  const script = `window.drawBasket = (data) => { document.querySelector("p").textContent = data.notice; };
    const loader = document.createElement("script");
    loader.src = "summary?format=js&cb=drawBasket&_=" + Date.now();
    document.body.append(loader);`;
  router.get("/", (req, res) => send(res, "<h1>Basket</h1><p></p>", script));
  router.get("/summary", (req, res) => {
    const notice = { notice: "Delivery is free from 50 EUR." };
    const personal = { ...notice, customer: customers[0], items: ["Reading lamp"] };
    if (req.query.format !== "js") return res.json(personal);
    const callback = /^\w+$/.test(req.query.cb) && !sound ? req.query.cb : "drawBasket";
    res.type("js").send(`/**/ ${callback}(${JSON.stringify(sound ? notice : personal)});`);
  });
});

// The guard is on the API's new version, and the old one is still mounted.
specimen(
  { kind: "admin", name: "rota", checks: "admin-data missing-authentication" },
  (router, { sound, path }) => {
    const script = `fetch("api/").then((response) => response.json()).then(({ links }) => fetch(links.hours))
      .then((response) => response.json()).then(({ today }) => document.querySelector("p").append(today));`;
    const links = {
      hours: `${path}api/v2/hours`,
      staff: `${path}api/v2/admin/staff`,
      legacyStaff: `${path}api/v1/admin/staff`,
    };
    router.get("/", (req, res) => send(res, "<h1>Open today</h1><p></p>", script));
    router.get("/api/", (req, res) => res.json({ links }));
    router.get("/api/v2/hours", (req, res) => res.json({ today: "9 to 18" }));
    router.use(sound ? "/api/:version/admin" : "/api/v2/admin", (req, res, next) =>
      req.user ? next() : res.status(401).json({ errors: [{ title: "Only for administrators" }] }),
    );
    router.get(["/api/v1/admin/staff", "/api/v2/admin/staff"], (req, res) => {
      const data = customers.map(({ id, ...attributes }) => ({ type: "staff", id, attributes }));
      res.json({ data, meta: { count: data.length } });
    });
  },
);
