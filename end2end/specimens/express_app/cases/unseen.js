// Kept out of development. Do not read this file while working on the checks.

import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import multer from "multer";
import { customers, escape, listing, manuals, productCollection, query, send, specimen } from "../pages.js";

const starts = { de: "Übersicht", en: "Overview", fr: "Accueil", pl: "Start", pt: "Início" };

function screen(res, language, title, body, script = "") {
  const trail = `<nav><a href="${escape(res.req.baseUrl)}/">${starts[language]}</a> / <span>${title}</span></nav>`;
  const footer = "<footer><small>Corner shop, Korenmarkt 12, 9000 Gent</small></footer>";
  send(res, `<div lang="${language}">${trail}<h1>${title}</h1>${body}${footer}</div>`, script);
}

const text = (value, otherwise = "") => (typeof value === "string" ? value : otherwise);

// The server writes the escaped town into the element that Vue mounts on.
specimen(
  { kind: "templates", name: "points-relais", checks: "client-template-injection" },
  (router, { sound }) => {
    router.get("/", (req, res) => res.redirect(`${req.baseUrl}/carte`));
    router.get("/carte", (req, res) => {
      const town = text(req.query.ville);
      const places = query("SELECT city FROM orders WHERE city LIKE ?", `%${town}%`);
      const body = `<form><label>Ville <input name="ville" value="${escape(town)}"></label><button>Rechercher</button></form>
        <div id="relais"><button type="button" @click="horaires = !horaires">Horaires</button>
        <p v-show="horaires">Du lundi au samedi, de {{ ouverture }} h à 19 h</p>
        ${town && !places.length ? `<p class="vide"${sound ? " v-pre" : ""}>Aucun relais près de « ${escape(town)} ».</p>` : listing(places)}
        </div><script src="/templates/static/vue.js"></script>`;
      const script = 'Vue.createApp({ data: () => ({ horaires: false, ouverture: 9 }) }).mount("#relais");';
      screen(res, "fr", "Points relais", body, script);
    });
  },
);

// Settings with dotted names in the fragment are laid over the defaults.
specimen({ kind: "dom", name: "price-chart", checks: "prototype-pollution" }, (router, { sound }) => {
  router.get("/", (req, res) => {
    const body = `<p><a href="#range.weeks=4&amp;line.colour=teal">Month</a> <a href="#range.weeks=52">Year</a></p>
      <figure><svg width="300" height="80"><polyline fill="none" points="0,60 100,40 200,50 300,10"/></svg><figcaption></figcaption></figure>`;
    const script = `function draw() {
        const settings = { range: { weeks: 12 }, line: { colour: "black" } };
        for (const [name, value] of new URLSearchParams(location.hash.slice(1))) {
          const steps = name.split(".");
          if (steps.some((step) => ${sound ? '["__proto__", "constructor", "prototype"].includes(step)' : 'step === ""'})) continue;
          const last = steps.pop();
          steps.reduce((node, step) => ${sound ? "Object.hasOwn(node, step) ? node[step] : (node[step] = {})" : "(node[step] ??= {})"}, settings)[last] = value;
        }
        document.querySelector("polyline").setAttribute("stroke", settings.line.colour === "teal" ? "teal" : "black");
        document.querySelector("figcaption").textContent = "The last " + Number(settings.range.weeks) + " weeks";
      }
      addEventListener("hashchange", draw);
      draw();`;
    screen(res, "en", "Price of the copper kettle", body, script);
  });
});

// The results page remembers the search, and the first page writes what is remembered as HTML.
specimen({ kind: "dom", name: "ultimas-pesquisas", checks: "dom-xss" }, (router, { sound, path }) => {
  const search =
    '<form action="resultados"><input type="search" name="termo" aria-label="Produto"><button>Pesquisar</button></form>';
  const recall = `const chave = "${path}recentes", recentes = JSON.parse(localStorage.getItem(chave) ?? "[]");`;
  router.get("/", (req, res) => {
    const script = `${recall}
      for (const termo of recentes) {
        const item = document.querySelector("ol").appendChild(document.createElement("li"));
        item.${sound ? "textContent" : "innerHTML"} = termo;
      }`;
    screen(res, "pt", "Catálogo", `${search}<aside><h2>Últimas pesquisas</h2><ol></ol></aside>`, script);
  });
  router.get("/resultados", (req, res) => {
    const names = query("SELECT name FROM products WHERE name LIKE ?", `%${text(req.query.termo)}%`);
    const script = `${recall}
      const termo = new URLSearchParams(location.search).get("termo");
      if (termo) localStorage.setItem(chave, JSON.stringify([...new Set([termo, ...recentes])].slice(0, 5)));`;
    screen(res, "pt", "Resultados", search + listing(names), script);
  });
});

// A button goes to the address that the query names.
specimen(
  { kind: "dom", name: "masstabelle", checks: "dom-xss dom-destination" },
  (router, { sound, path }) => {
    router.get("/", (req, res) => {
      const link = `<a href="groessen?artikel=7&amp;herkunft=${encodeURIComponent(path)}">Welche Größe passt?</a>`;
      screen(res, "de", "Gartenschürze", `<p>Aus Leinen, mit zwei Taschen. 31,00 €</p>${link}`);
    });
    router.get("/groessen", (req, res) => {
      const body = `<table><tr><th>Größe</th><th>Länge</th></tr><tr><td>M</td><td>85 cm</td></tr><tr><td>L</td><td>95 cm</td></tr></table>
      <button type="button" class="zurueck">Zurück zum Artikel</button>`;
      const script = `document.addEventListener("click", (ereignis) => {
        if (!ereignis.target.closest(".zurueck")) return;
        const ziel = new URL(new URLSearchParams(location.search).get("herkunft") ?? "./", location.href);
        location.assign(${sound ? 'ziel.protocol === location.protocol && ziel.host === location.host ? ziel.href : "./"' : "ziel.href"});
      });`;
      screen(res, "de", "Maßtabelle", body, script);
    });
  },
);

// The opener hands its settings over in the window's name, which is read with eval.
specimen({ kind: "dom", name: "swatch-picker", checks: "dom-xss" }, (router, { sound }) => {
  router.get("/", (req, res) => {
    const body = `<p>Choose a shade for the reading lamp.</p>
      <a href="shades" target="${escape('{"product":"Reading lamp"}')}">Show the shades</a>`;
    screen(res, "en", "Reading lamp", body);
  });
  router.get("/shades", (req, res) => {
    const script = `let settings = {};
      try {
        if (window.name) settings = ${sound ? "JSON.parse(window.name)" : 'eval("(" + window.name + ")")'};
      } catch {}
      document.querySelector("h2").textContent = settings?.product ?? "All lamps";`;
    screen(res, "en", "Shades", `<h2></h2>${listing(["Linen", "Moss", "Slate"])}`, script);
  });
});

// Questions come as JSON. The script escapes their text, but not who asked.
specimen({ kind: "stored", name: "pytania", checks: "stored-xss dom-xss" }, (router, { sound }) => {
  const questions = [{ podpis: "Kasia", tresc: "Czy czajnik nadaje się na indukcję?" }];
  router.get("/", (req, res) => {
    const body = `<section id="pytania"></section><h2>Nowe pytanie</h2>
      <form method="post"><label>Podpis <input name="podpis" required></label>
      <label>Treść <textarea name="tresc" required></textarea></label><button>Dodaj pytanie</button></form>`;
    const script = `const koduj = (tekst) => tekst.replace(/[&<>"']/g, (znak) => "&#" + znak.charCodeAt(0) + ";");
      fetch("lista.json").then((it) => it.json()).then(({ pytania }) => {
        document.getElementById("pytania").innerHTML = pytania.map((it) =>
          "<article><p>" + koduj(it.tresc) + "</p><cite>" + ${sound ? "koduj(it.podpis)" : "it.podpis"} + "</cite></article>").join("");
      });`;
    screen(res, "pl", "Pytania o produkt", body, script);
  });
  router.get("/lista.json", (req, res) => res.json({ pytania: questions }));
  router.post("/", (req, res) => {
    const [podpis, tresc] = [text(req.body.podpis), text(req.body.tresc)];
    if (podpis && tresc) questions.unshift({ podpis, tresc });
    res.redirect(303, `${req.baseUrl}/`);
  });
});

// The name of an uploaded file is listed in an attribute, where only its angle brackets are escaped.
specimen(
  { kind: "stored", name: "till-receipts", checks: "stored-xss reflected-xss" },
  (router, { sound }) => {
    const receipts = [{ note: "Watering can", name: "receipt-0412.pdf", size: 18_220 }];
    const quote = sound ? escape : (name) => name.replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    const upload = multer({ limits: { fileSize: 1_000_000 } }).single("receipt");
    router.get("/", (req, res) => {
      const rows = receipts.map(
        (it) => `<tr><td>${escape(it.note)}</td><td title='${quote(it.name)}'>${it.size} bytes</td></tr>`,
      );
      const body = `<table><tr><th>Purchase</th><th>Receipt</th></tr>${rows.join("")}</table>
      <form method="post" enctype="multipart/form-data"><label>Purchase <input name="note"></label>
      <label>Receipt <input type="file" name="receipt" required></label><button>Add receipt</button></form>`;
      screen(res, "en", "Receipts for warranties", body);
    });
    router.post("/", (req, res) =>
      upload(req, res, (error) => {
        if (error || !req.file)
          return screen(res.status(400), "en", "Receipts", "<p>Choose a small file.</p>");
        receipts.push({ note: text(req.body.note), name: req.file.originalname, size: req.file.size });
        res.redirect(303, `${req.baseUrl}/`);
      }),
    );
  },
);

// A nested field of the second message on a WebSocket is joined into SQL.
specimen(
  { kind: "inputs", name: "parcel-ticker", checks: "sql-injection" },
  (router, { sound, path, onMessage }) => {
    router.get("/", (req, res) => {
      const script = `const socket = new WebSocket("ws://" + location.host + "${path}socket");
      const call = (id, method, params) => socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
      socket.onopen = () => call(1, "hello", { version: 2 });
      socket.onmessage = ({ data }) => {
        const { id, result } = JSON.parse(data);
        if (id === 1) call(2, "parcels.find", { filter: { reference: "KT-2077" } });
        else document.querySelector("output").textContent = result?.[0] ?? "unknown";
      };`;
      screen(
        res,
        "en",
        "Where is my parcel?",
        "<p>Parcel KT-2077 is <output>being looked up</output>.</p>",
        script,
      );
    });
    onMessage((message) => {
      const { id, method, params } = JSON.parse(message);
      const reply = (fields) => JSON.stringify({ jsonrpc: "2.0", id, ...fields });
      if (method !== "parcels.find") return reply({ result: "ready" });
      const reference = text(params?.filter?.reference);
      try {
        const result = sound
          ? query("SELECT status FROM orders WHERE reference = ?", reference)
          : query(`SELECT status FROM orders WHERE reference = '${reference}'`);
        return reply({ result });
      } catch {
        return reply({ error: { code: -32603, message: "Internal error" } });
      }
    });
  },
);

// A field of a search by POST reaches MongoDB as whatever the form's parser made of it.
specimen({ kind: "queries", name: "rayons", checks: "nosql-injection" }, (router, { sound }) => {
  const search = `<form method="post"><label>Rayon <select name="rayon"><option value="kitchen">Cuisine</option>
    <option value="garden">Jardin</option><option value="study">Bureau</option></select></label>
    <label>Prix maximal <input type="number" name="prix" min="1"></label><button>Filtrer</button></form>`;
  router.get("/", (req, res) => screen(res, "fr", "Nos rayons", search));
  router.post("/", async (req, res) => {
    const category = req.body.rayon ?? "";
    const price = { $lte: Number(text(req.body.prix)) || 1000 };
    const found = await (
      await productCollection()
    )
      .find({ category: sound ? { $eq: text(category) } : category, price })
      .toArray()
      .catch(() => []);
    const results = found.length ? listing(found.map((it) => it.name)) : "<p>Aucun article.</p>";
    screen(res, "fr", "Nos rayons", search + results);
  });
});

// Placeholders in a label are filled in by running it as a template literal.
specimen(
  { kind: "code", name: "shelf-labels", checks: "code-injection template-injection" },
  (router, { sound }) => {
    const product = { name: "Bread knife", price: 22 };
    const fill = (pattern) =>
      sound
        ? pattern.replace(/\[(name|price)\]/g, (_, field) => product[field])
        : new Function("it", `return \`${pattern.replace(/\[(name|price)\]/g, "$${it.$1}")}\`;`)(product);
    router.get("/", (req, res) => {
      const pattern = text(req.query.wording, "[name], now [price] euros");
      let label;
      try {
        label = `<div class="label">${escape(fill(pattern))}</div>`;
      } catch {
        label = '<p role="alert">This wording cannot be printed.</p>';
      }
      const body = `<form><label>Wording <input name="wording" value="${escape(pattern)}"></label>
      <small>Write [name] and [price] where they belong.</small><button>Preview</button></form>${label}`;
      screen(res, "en", "Shelf labels", body);
    });
  },
);

// The last segment of the path is checked, and then decoded once more.
specimen({ kind: "filters", name: "merkblaetter", checks: "path-traversal" }, (router, { sound }) => {
  router.get("/", (req, res) => {
    const body = `<ul><li><a href="lesen/deliveries.txt">Lieferung</a></li>
      <li><a href="lesen/returns.txt">Rückgabe</a></li></ul>`;
    screen(res, "de", "Merkblätter", body);
  });
  router.get("/lesen/:datei", async (req, res) => {
    if (/[/\\]/.test(req.params.datei)) {
      return screen(res.status(400), "de", "Merkblätter", "<p>Ungültiger Dateiname.</p>");
    }
    try {
      const name = decodeURIComponent(req.params.datei);
      const content = await readFile(join(manuals, sound ? basename(name) : name), "utf8");
      screen(res, "de", "Merkblatt", `<article><pre>${escape(content)}</pre></article>`);
    } catch {
      screen(res.status(404), "de", "Merkblätter", "<p>Dieses Merkblatt gibt es nicht.</p>");
    }
  });
});

// The page asks for JSON, but the framework also wraps it in any function that is named.
specimen({ kind: "account", name: "reaching-you", checks: "jsonp", login: "/login" }, (router, { sound }) => {
  router.get("/", (req, res) => {
    const body = `<dl><dt>Name</dt><dd id="name"></dd><dt>Email</dt><dd id="email"></dd></dl><p id="hours"></p>`;
    const script = `fetch("api/me").then((it) => it.json()).then(({ profile }) => {
        for (const field of ["name", "email"]) document.getElementById(field).textContent = profile[field];
      });
      function showHours({ opens, closes }) {
        document.getElementById("hours").textContent = "Call us from " + opens + " to " + closes + ".";
      }
      document.body.appendChild(document.createElement("script")).src = "api/hours?callback=showHours";`;
    screen(res, "en", "How we reach you", body, script);
  });
  router.get("/api/hours", (req, res) => res.jsonp({ opens: "9:00", closes: "17:30" }));
  router.get("/api/me", (req, res) => {
    res.set("Cache-Control", "no-store");
    res[sound ? "json" : "jsonp"]({ login: req.user, profile: customers[0] });
  });
});
