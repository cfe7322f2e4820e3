// Mistakes of every kind, in other contexts than those of the files beside this one.

import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { escape, form, listing, manuals, productCollection, query, send, specimen } from "../pages.js";

// The file's lines come back as a sheet in UTF-16, which a spreadsheet opens without asking.
specimen({ kind: "encoded", name: "sheet-export", checks: "path-traversal" }, (router, { sound }) => {
  router.get("/", (req, res) =>
    send(res, '<h1>For translators</h1><a href="lines?text=returns.txt&amp;lang=de">Open as a sheet</a>'),
  );
  router.get("/lines", async (req, res) => {
    const file = resolve(manuals, String(req.query.text));
    const allowed = !sound || file.startsWith(`${manuals}/`);
    const text = allowed && (await readFile(file, "utf8").catch(() => ""));
    if (!text) return send(res.status(404), "<p>There is no such text.</p>");
    const rows = text.split("\n").map((line, index) => `${index + 1}\t${line}\t\r\n`);
    res.set("Content-Type", "text/tab-separated-values; charset=utf-16le");
    res.send(Buffer.from(`\ufeffLine\tOriginal\tTranslation\r\n${rows.join("")}`, "utf16le"));
  });
});

// A questionnaire keeps its answers in the window's name, and reads them back with eval.
specimen({ kind: "dom", name: "fitting-room", checks: "dom-xss" }, (router, { sound }) => {
  const script = `var answers = { step: 1 };
    try {
      if (window.name) answers = ${sound ? "JSON.parse(window.name)" : 'eval("(" + window.name + ")")'};
    } catch (ignored) {}
    document.querySelector("h2").textContent = "Question " + (Number(answers.step) || 1) + " of 4";
    document.querySelector("button").onclick = function () {
      window.name = JSON.stringify({ step: Math.min((Number(answers.step) || 1) + 1, 4) });
      location.reload();
    };`;
  router.get("/", (req, res) =>
    send(res, '<h1>Find your fit</h1><h2></h2><button type="button">Next</button>', script),
  );
});

// The fragment remembers which chapter a frame shows.
specimen(
  { kind: "dom", name: "anleitung", checks: "dom-xss dom-destination", link: "#kapitel/pflege" },
  (router, { sound }) => {
    const script = `function zeige() {
      const seite = location.hash.slice(1) || "kapitel/aufbau";
      ${sound ? "if (!/^kapitel[/][a-z]+$/.test(seite)) return;" : 'if (seite.includes("..")) return;'}
      document.querySelector("iframe").src = seite;
    }
    window.onhashchange = zeige;
    zeige();`;
    const body = `<nav lang="de"><a href="#kapitel/aufbau">Aufbau</a> <a href="#kapitel/pflege">Pflege</a></nav>
      <iframe title="Kapitel"></iframe>`;
    router.get("/", (req, res) => send(res, body, script));
    router.get("/kapitel/aufbau", (req, res) => send(res, '<p lang="de">Zuerst die Beine anschrauben.</p>'));
    router.get("/kapitel/pflege", (req, res) => send(res, '<p lang="de">Einmal im Jahr ölen.</p>'));
  },
);

// Vue has other delimiters, to keep clear of the server's, and compiles a breadcrumb.
specimen(
  { kind: "templates", name: "etiquetas", checks: "client-template-injection", link: "?etiqueta=cobre" },
  (router, { sound }) => {
    router.get("/", (req, res) => {
      const tag = escape(req.query.etiqueta ?? "todo");
      const app = `<div id="tienda" lang="es" data-tag="${tag}"><ol><li>Inicio</li><li>${sound ? "[[ tag ]]" : tag}</li></ol>
        <p>[[ cesta ]] artículos en la cesta</p></div><script src="../static/vue.js"></script>`;
      const script = `const root = document.getElementById("tienda");
        Vue.createApp({ delimiters: ["[[", "]]"], data: () => ({ cesta: 0, tag: root.dataset.tag }) }).mount(root);`;
      send(res, app, script);
    });
  },
);

// A saved value is escaped, and listed inside an AngularJS application.
specimen(
  { kind: "templates", name: "guest-list", checks: "client-template-injection stored-xss" },
  (router, { sound, path }) => {
    const guests = [{ guest: "Timo", dish: "Rye bread" }];
    router.get("/", (req, res) => {
      const rows = guests.slice(-200).map(
        ({ guest, dish }) => `<tr><th ng-non-bindable>${escape(guest)}</th>
          <td ng-hide="brief"><span${sound ? " ng-non-bindable" : ""}>${escape(dish)}</span></td></tr>`,
      );
      const app = `<section ng-app><label><input type="checkbox" ng-model="brief"> Only names</label>
        <table>${rows.join("")}</table></section><script src="../static/angular.js"></script>`;
      send(res, `<h1>Street party</h1>${form("post", "Add a guest", { guest: "", dish: "" })}${app}`);
    });
    router.post("/", (req, res) => {
      guests.push({ guest: String(req.body.guest), dish: String(req.body.dish) });
      res.redirect(303, path);
    });
  },
);

// An event on a WebSocket is a number and a JSON array, and its text is searched for.
specimen({ kind: "inputs", name: "type-ahead", checks: "sql-injection" }, (router, { sound, onMessage }) => {
  const script = `const link = new WebSocket("ws://" + location.host + location.pathname + "socket");
    const box = document.querySelector("input");
    const suggest = () => link.send("42" + JSON.stringify(["suggest", { prefix: box.value, limit: 5 }]));
    link.onopen = box.oninput = suggest;
    link.onmessage = ({ data }) => {
      const [event, names] = JSON.parse(data.slice(2));
      if (event === "suggestions") document.querySelector("datalist").replaceChildren(...names.map((it) => new Option(it)));
    };`;
  const body = '<label>Product <input list="names" value="Re"></label><datalist id="names"></datalist>';
  router.get("/", (req, res) => send(res, body, script));
  onMessage((message) => {
    const emit = (...event) => `42${JSON.stringify(event)}`;
    try {
      const [, { prefix }] = JSON.parse(message.slice(2));
      const names = sound
        ? query("SELECT name FROM products WHERE name LIKE ? LIMIT 5", `${prefix}%`)
        : query(`SELECT name FROM products WHERE name LIKE '${prefix}%' LIMIT 5`);
      return emit("suggestions", names);
    } catch (error) {
      return emit("failure", error.message);
    }
  });
});

// An empty search whose field may be an object, and which only says yes or no.
specimen({ kind: "nosql", name: "garanzia", checks: "nosql-injection" }, (router, { sound }) => {
  const body = `<form method="post" lang="it"><label>Modello, come sulla scatola <input type="search" name="modello"></label>
    <button>Cerca</button></form>`;
  router.get("/", (req, res) => send(res, body));
  router.post("/", async (req, res) => {
    const model = req.body.modello ?? "";
    const products = await productCollection();
    const count = await products.countDocuments({ name: sound ? String(model) : model }).catch(() => 0);
    send(res, `${body}<p lang="it">${count ? "La garanzia dura cinque anni." : "Modello sconosciuto."}</p>`);
  });
});

// The script escapes a stored value as text, and also puts it in an attribute.
specimen(
  { kind: "stored", name: "lost-property", checks: "stored-xss dom-xss" },
  (router, { sound, path }) => {
    const items = [{ thing: "Green umbrella", place: "By the door" }];
    const script = `function text(value) {
      const holder = document.createElement("div");
      holder.textContent = value;
      return holder.innerHTML${sound ? `.replaceAll('"', "&quot;")` : ""};
    }
    fetch("items").then((response) => response.json()).then(({ items }) => {
      document.querySelector("ul").innerHTML = items
        .map((it) => '<li title="' + text(it.place) + '">' + text(it.thing) + "</li>").join("");
    });`;
    const body = `<h1>Lost property</h1><ul></ul>${form("post", "Add an item", { thing: "", place: "" })}`;
    router.get("/", (req, res) => send(res, body, script));
    router.get("/items", (req, res) => res.json({ items: items.slice(-200) }));
    router.post("/", (req, res) => {
      items.push({ thing: String(req.body.thing), place: String(req.body.place) });
      res.redirect(303, path);
    });
  },
);

// Removes tags with a pattern whose dot does not match a newline.
specimen({ kind: "filters", name: "shelf-talker", checks: "reflected-xss" }, (router, { sound }) => {
  router.get("/", (req, res) => {
    const blurb = String(req.query.blurb ?? "Staff favourite");
    const plain = blurb.replace(/<.*?>/g, "");
    const body = `<form><label>Text of the sign <textarea name="blurb">${escape(blurb)}</textarea></label>
      <button>Preview</button></form>`;
    send(res, `${body}<div class="sign">\n${sound ? escape(plain) : plain}\n</div>`);
  });
});

// A message with placeholders is run as a template literal.
specimen(
  { kind: "code", name: "text-message", checks: "code-injection template-injection" },
  (router, { sound }) => {
    const values = { name: "Jonas", order: "KT-2041" };
    const fill = (wording) =>
      sound
        ? wording.replace(/\$\{(name|order)\}/g, (_, key) => values[key])
        : new Function("name", "order", `return \`${wording}\`;`)(values.name, values.order);
    router.all("/", (req, res) => {
      const wording = String(req.body.wording ?? "Hello ${name}, order ${order} is ready.");
      const body = `<h1>Text to the customer</h1>${form("post", "Preview", { wording })}`;
      try {
        const message = fill(wording);
        send(res, `${body}<blockquote>${escape(message)}</blockquote><p>${message.length} of 160</p>`);
      } catch {
        send(res.status(422), `${body}<p>Please check the placeholders.</p>`);
      }
    });
  },
);

// The id is the server's name, the time and a counter, in base 36. The twin's has a random part in their place.
specimen(
  { kind: "origin", name: "click-collect", checks: "predictable-session" },
  (router, { sound, path }) => {
    const baskets = new Map();
    router.get("/", (req, res) => {
      let id = req.cookies["collect.sid"];
      if (!baskets.has(id)) {
        const serial = `${Date.now().toString(36)}-${(50_000 + baskets.size).toString(36)}`;
        id = `web01-${sound ? randomBytes(16).toString("hex") : serial}`;
        baskets.set(id, ["Watering can"]);
        res.cookie("collect.sid", id, { path, httpOnly: true, sameSite: "lax" });
      }
      send(res, `<h1>Held for you</h1>${listing(baskets.get(id))}<a href="./">Refresh</a>`);
    });
  },
);

// The session is a hidden field of a form that is sent by GET. The twin's field is only the branch's id.
specimen({ kind: "origin", name: "biblioteka", checks: "session-in-url" }, (router, { sound, path }) => {
  const readers = new Map();
  const branch = randomBytes(16).toString("hex");
  router.get("/", (req, res) => {
    let id = (!sound && req.query.sid) || req.cookies.reader_session;
    if (!readers.has(id)) readers.set((id = randomBytes(16).toString("hex")), 1000 + readers.size);
    res.cookie("reader_session", id, { path, httpOnly: true, sameSite: "lax" });
    const hidden = sound ? `name="filia" value="${branch}"` : `name="sid" value="${id}"`;
    const body = `<form lang="pl"><p>Koszyk nr ${readers.get(id)}</p><input type="hidden" ${hidden}>
      <label>Tytuł <input name="fraza"></label><button>Szukaj</button></form>`;
    const phrase = String(req.query.fraza ?? "");
    send(res, body + (phrase && listing(query("SELECT name FROM products WHERE instr(name, ?)", phrase))));
  });
});
