// Mistakes of every kind, as they typically occur.

import { randomUUID } from "node:crypto";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import multer from "multer";
import { customers, escape, listing, manuals, productCollection, query, send, specimen } from "../pages.js";

const sites = {
  de: ["Haus und Hof", "Übersicht", "Alle Preise inklusive Mehrwertsteuer"],
  en: ["Mill Lane Market", "Home", "Free delivery on orders over fifty pounds"],
  fr: ["Au Jardin d'Anna", "Accueil", "Livraison du mardi au samedi"],
  pt: ["Loja do Cais", "Início", "Entregas em todo o país"],
};

function site(res, language, title, body, script = "") {
  const [name, home, note] = sites[language];
  res.send(`<!doctype html><html lang="${language}"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>${title} | ${name}</title></head>
<body><header><strong>${name}</strong><nav><a href="${res.req.baseUrl}/">${home}</a></nav></header>
<main><h1>${title}</h1>${body}</main><footer><p>${note}</p></footer>
${script && `<script>${script}</script>`}</body></html>`);
}

const text = (value, fallback = "") => (typeof value === "string" ? value : fallback);

// A field of a posted search goes into the query as it was parsed, which may be as an object.
specimen({ kind: "search", name: "pickup-points", checks: "nosql-injection" }, (router, { sound }) => {
  router.all("/", async (req, res) => {
    let results = "";
    if (req.method === "POST") {
      const { department = "" } = req.body;
      const filter = { category: sound ? text(department) : department };
      const found = await (
        await productCollection()
      )
        .find(filter)
        .toArray()
        .catch(() => []);
      results = `<h2>Ready to collect today</h2>${listing(found.map((it) => it.name))}`;
    }
    const body = `<form method="post"><fieldset><legend>Department</legend>
      <label><input type="radio" name="department" value="kitchen" checked> Kitchen</label>
      <label><input type="radio" name="department" value="garden"> Garden</label></fieldset>
      <label>Postcode <input name="postcode"></label><button>Search</button></form>${results}`;
    site(res, "en", "Click and collect", body);
  });
});

// A header that only the page's script sends. The database's error is not shown.
specimen({ kind: "inputs", name: "bestandsliste", checks: "sql-injection" }, (router, { sound }) => {
  router.get("/", (req, res) => {
    const script = `const liste = document.getElementById("bestand");
      fetch("api/bestand", { headers: { Accept: "application/json", "X-Abteilung": liste.dataset.abteilung } })
        .then((response) => response.json())
        .then(({ artikel }) => liste.append(...artikel.map((name) =>
          Object.assign(document.createElement("li"), { textContent: name }))));`;
    site(res, "de", "Bestand der Abteilung", '<ul id="bestand" data-abteilung="garden"></ul>', script);
  });
  router.get("/api/bestand", (req, res) => {
    const department = req.get("X-Abteilung");
    if (!department) return res.status(400).json({ fehler: "Die Abteilung fehlt." });
    try {
      const artikel = sound
        ? query("SELECT name FROM products WHERE category = ? ORDER BY name", department)
        : query(`SELECT name FROM products WHERE category = '${department}' ORDER BY name`);
      res.vary("X-Abteilung").json({ artikel });
    } catch {
      res.status(500).json({ fehler: "Der Bestand ist gerade nicht abrufbar." });
    }
  });
});

// A part of a route in the fragment is written as HTML.
specimen({ kind: "dom", name: "recipe-tabs", checks: "dom-xss" }, (router, { sound }) => {
  router.get("/", (req, res) => {
    const body = `<nav><a href="#/all">All recipes</a> <a href="#/ingredient/leek">With leek</a>
      <a href="#/ingredient/pear">With pear</a></nav><section id="view"></section>`;
    const script = `const recipes = ["Potato and leek soup", "Baked pear with oats", "Cheese and leek pie"];
      const encode = (value) => value.replace(/[&<>"']/g, (it) => "&#" + it.charCodeAt(0) + ";");
      function route() {
        const [, tab, value = ""] = location.hash.split("/").map(decodeURIComponent);
        const heading = tab === "ingredient" ? "Recipes with " + ${sound ? "encode(value)" : "value"} : "All recipes";
        const rows = recipes.filter((it) => it.includes(value)).map((it) => "<li>" + encode(it) + "</li>");
        document.getElementById("view").innerHTML = "<h2>" + heading + "</h2><ul>" + rows.join("") + "</ul>";
      }
      addEventListener("hashchange", route);
      route();`;
    site(res, "en", "Recipes", body, script);
  });
});

// A message from any window names where to go next.
specimen({ kind: "dom", name: "checkout-frame", checks: "dom-xss dom-destination" }, (router, { sound }) => {
  router.get("/", (req, res) => {
    const script = `addEventListener("message", (event) => {
          ${sound ? "if (event.origin !== location.origin) return;" : ""}
          const message = event.data || {};
          if (message.type === "slot:resize") document.querySelector("iframe").height = Number(message.height);
          if (message.type === "slot:chosen") {
            const next = new URL(message.nextUrl, location.href);
            ${sound ? 'if (!next.href.startsWith(location.origin + "/")) return;' : ""}
            location.href = next.href;
          }
        });`;
    site(res, "en", "Choose a delivery slot", '<iframe src="slots" title="Slots"></iframe>', script);
  });
  router.get("/slots", (req, res) => {
    const script = `parent.postMessage({ type: "slot:resize", height: 240 }, location.origin);
        document.querySelector("button").onclick = () =>
          parent.postMessage({ type: "slot:chosen", nextUrl: "summary" }, location.origin);`;
    send(res, '<button type="button">Tuesday morning</button>', script);
  });
  router.get("/summary", (req, res) => site(res, "en", "Summary", "<p>Tuesday, between 8 and 12.</p>"));
});

// One page keeps the search in the browser's storage, and another writes it as HTML.
specimen({ kind: "dom", name: "retomar", checks: "dom-xss" }, (router, { sound, path }) => {
  const key = JSON.stringify(`pesquisas:${path}`);
  const form = `<form action="${path}pesquisa"><label>Produto <input type="search" name="termo"></label>
    <button>Pesquisar</button></form>`;
  router.get("/", (req, res) => {
    const script = `for (const termo of JSON.parse(localStorage.getItem(${key}) || "[]")) {
        const link = document.createElement("a");
        link.href = "pesquisa?termo=" + encodeURIComponent(termo);
        link.${sound ? "textContent" : "innerHTML"} = termo;
        document.getElementById("recentes").appendChild(document.createElement("li")).append(link);
      }`;
    site(res, "pt", "Bem-vindo", `${form}<h2>Retomar uma pesquisa</h2><ul id="recentes"></ul>`, script);
  });
  router.get("/pesquisa", (req, res) => {
    const names = query("SELECT name FROM products WHERE name LIKE ?", `%${text(req.query.termo)}%`);
    const script = `const termo = new URLSearchParams(location.search).get("termo");
      const antigas = JSON.parse(localStorage.getItem(${key}) || "[]").filter((it) => it !== termo);
      if (termo) localStorage.setItem(${key}, JSON.stringify([termo, ...antigas].slice(0, 5)));`;
    site(res, "pt", "Resultados", form + (names.length ? listing(names) : "<p>Sem resultados.</p>"), script);
  });
});

// Vue compiles the escaped search, under delimiters that keep clear of a server's templates.
specimen(
  { kind: "templates", name: "florist-search", checks: "client-template-injection", link: "?fleur=rose" },
  (router, { sound }) => {
    router.get("/", (req, res) => {
      const word = text(req.query.fleur);
      const flowers = ["rose ancienne", "rose blanche", "pivoine"].filter((it) => it.includes(word));
      const body = `<form><label>Fleur <input name="fleur" value="${escape(word)}"></label>
        <button>Rechercher</button></form><div id="app">
        <h2${sound ? " v-pre" : ""}>${flowers.length} bouquet(s) pour « ${escape(word)} »</h2>
        <ul>${flowers.map((it) => `<li>${it}</li>`).join("")}</ul>
        <label>Tiges <input type="number" v-model="tiges"></label><p>Prix : [[ tiges * 3 ]] €</p></div>
        <script src="/templates/static/vue.js"></script>`;
      const script = 'Vue.createApp({ delimiters: ["[[", "]]"], data: () => ({ tiges: 5 }) }).mount("#app");';
      site(res, "fr", "Nos bouquets", body, script);
    });
  },
);

// Dotted names in the query set nested options.
specimen(
  { kind: "dom", name: "chart-embed", checks: "prototype-pollution", link: "?axis.max=60&legend.unit=kg" },
  (router, { sound }) => {
    router.get("/", (req, res) => {
      const guard = 'if (keys.some((it) => ["__proto__", "constructor", "prototype"].includes(it))) return;';
      const script = `const options = { axis: { max: 100 }, legend: { unit: "crates" } };
        new URLSearchParams(location.search).forEach((value, name) => {
          const keys = name.split(".");
          ${sound ? guard : ""}
          const last = keys.pop();
          const child = (node, key) => ${sound ? "Object.hasOwn(node, key)" : "node[key]"} ? node[key] : (node[key] = {});
          keys.reduce(child, options)[last] = value;
        });
        document.querySelector("meter").max = Number(options.axis.max) || 100;
        document.querySelector("figcaption").textContent = "42 " + options.legend.unit + " of apples";`;
      const body = '<figure><meter max="100" value="42"></meter><figcaption></figcaption></figure>';
      site(res, "en", "This week's harvest", body, script);
    });
  },
);

// An item of a list in a WebSocket's message.
specimen(
  { kind: "inputs", name: "live-tracking", checks: "sql-injection" },
  (router, { sound, path, onMessage }) => {
    router.get("/", (req, res) => {
      const script = `const socket = new WebSocket("ws://" + location.host + "${path}socket");
        socket.onopen = () => socket.send(JSON.stringify({ event: "status", data: { orders: ["KT-2041", "KT-2077"] } }));
        socket.onmessage = ({ data }) => {
          document.querySelector("output").textContent = (JSON.parse(data).states || []).join("; ");
        };`;
      site(res, "en", "Where are my orders?", "<output>Connecting</output>", script);
    });
    onMessage((message) => {
      try {
        const { event, data } = JSON.parse(message);
        if (event !== "status") return JSON.stringify({ event: "ignored" });
        const orders = data.orders.map(String);
        const list = orders.map((it) => (sound ? "?" : `'${it}'`)).join(", ");
        const sql = `SELECT reference || ': ' || status FROM orders WHERE reference IN (${list})`;
        return JSON.stringify({ event: "status", states: query(sql, ...(sound ? orders : [])) });
      } catch {
        return JSON.stringify({ event: "status", states: [] });
      }
    });
  },
);

// The last segment is checked, and then decoded a second time.
specimen({ kind: "filters", name: "release-notes", checks: "path-traversal" }, (router, { sound }) => {
  router.get("/", (req, res) => {
    const body = `<ul><li><a href="notes/deliveries.txt">New delivery times</a></li>
      <li><a href="notes/returns.txt">Longer returns</a></li></ul>`;
    site(res, "en", "What has changed", body);
  });
  router.get("/notes/:name", async (req, res) => {
    if (/[/\\]/.test(req.params.name)) return site(res.status(400), "en", "Bad name", "");
    try {
      const file = join(manuals, decodeURIComponent(req.params.name));
      if (sound && dirname(file) !== manuals) throw new Error("outside the folder");
      site(res, "en", "What has changed", `<pre>${escape(await readFile(file, "utf8"))}</pre>`);
    } catch {
      site(res.status(404), "en", "Not found", "<p>There is no such note.</p>");
    }
  });
});

// A label's text is filled in by running it as a template literal.
specimen(
  { kind: "code", name: "shipping-rule", checks: "code-injection template-injection" },
  (router, { sound }) => {
    const order = { reference: "KT-2041", city: "Ghent" };
    const fill = sound
      ? (label) => label.replace(/\$\{(reference|city)\}/g, (_, name) => order[name])
      : (label) => new Function("reference", "city", `return \`${label}\`;`)(order.reference, order.city);
    router.all("/", (req, res) => {
      const label = text(req.body.label);
      let preview;
      try {
        preview = label && `<h2>Preview</h2><pre>${escape(fill(label))}</pre>`;
      } catch {
        preview = '<p role="alert">This text could not be filled in.</p>';
      }
      const body = `<p>You may use <code>\${reference}</code> and <code>\${city}</code>.</p>
        <form method="post"><label>Text on the label <textarea name="label">${escape(label)}</textarea></label>
        <button>Preview</button></form>${preview}`;
      site(res, "en", "Parcel label", body);
    });
  },
);

// Any type of image is taken and served as declared, SVG included. The twin serves it in a sandbox.
specimen(
  { kind: "uploads", name: "classifieds", checks: "active-upload stored-xss" },
  (router, { sound, path }) => {
    const adverts = new Map();
    const upload = multer({ limits: { fileSize: 500_000 } }).single("photo");
    router.get("/", (req, res) => {
      const cards = [...adverts].map(
        ([id, { title }]) =>
          `<article><h2>${escape(title)}</h2><img src="photos/${id}" alt="" width="120"></article>`,
      );
      const body = `${cards.join("")}<h2>New advert</h2><form method="post" enctype="multipart/form-data">
      <label>Title <input name="title" required></label>
      <label>Photo <input type="file" name="photo" accept="image/*" required></label>
      <button>Add advert</button></form>`;
      site(res, "en", "For sale", body);
    });
    router.post("/", (req, res) =>
      upload(req, res, (error) => {
        const title = text(req.body?.title);
        if (error || !title || !/^image\/(png|jpeg|gif|webp|svg\+xml)$/.test(req.file?.mimetype)) {
          return site(res.status(422), "en", "For sale", "<p>Please give a title and an image.</p>");
        }
        adverts.set(randomUUID(), { title, photo: req.file });
        res.redirect(303, path);
      }),
    );
    router.get("/photos/:id", (req, res) => {
      const photo = adverts.get(req.params.id)?.photo;
      if (!photo) return res.sendStatus(404);
      if (sound) res.set("Content-Security-Policy", "default-src 'none'; sandbox");
      res.type(photo.mimetype).send(photo.buffer);
    });
  },
);

// The page asks for JSON, but the route also answers as JSONP.
specimen(
  { kind: "access", name: "loyalty-points", checks: "jsonp", login: "/login" },
  (router, { sound }) => {
    router.get("/", (req, res) => {
      const body = '<h1>Your points</h1><p id="balance"></p><p>You earn four points for each pound.</p>';
      const script = `fetch("api/member").then((response) => response.json()).then((member) => {
        document.getElementById("balance").textContent = member.name + ", you have " + member.points + " points.";
      });`;
      send(res, body, script);
    });
    router.get("/api/member", (req, res) => {
      const { name, email, phone } = customers[0];
      const member = { username: req.user, name, email, phone, points: 1280 };
      res.set("Cache-Control", "no-store");
      if (sound) res.json(member);
      else res.jsonp(member);
    });
  },
);
