// Inputs that reach a file, a query, a shell, an interpreter or the server's HTML.

import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import multer from "multer";
import serializer from "node-serialize";
import { escape, form, listing, manuals, productCollection, query, send, specimen } from "../pages.js";

// The file comes back URL-encoded, in a script.
specimen(
  { kind: "encoded", name: "editor", checks: "path-traversal", link: "?doc=returns.txt" },
  (router, { sound }) => {
    router.get("/", async (req, res) => {
      const name = String(req.query.doc);
      const text = await readFile(join(manuals, sound ? basename(name) : name), "utf8").catch(() => "");
      const script = `document.querySelector("pre").textContent = decodeURIComponent("${encodeURIComponent(text)}");`;
      send(res, "<pre></pre>", script);
    });
  },
);

// The command's output comes back as JSON, with its slashes escaped.
specimen({ kind: "encoded", name: "file-size", checks: "command-injection" }, (router, { sound }) => {
  router.get("/", (req, res) =>
    send(res, '<a href="size?manual=returns.txt">Size of the returns manual</a>'),
  );
  router.get("/size", (req, res) => {
    const name = String(req.query.manual);
    const [program, ...words] = sound ? ["du", "-b", `./${basename(name)}`] : ["sh", "-c", `du -b ${name}`];
    execFile(program, words, { cwd: manuals, timeout: 30_000 }, (error, output) => {
      res.type("json").send(JSON.stringify({ output }).replaceAll("/", "\\/"));
    });
  });
});

// A field of a JSON message on a WebSocket.
specimen({ kind: "inputs", name: "live-stock", checks: "sql-injection" }, (router, { sound, onMessage }) => {
  const script = `const socket = new WebSocket("ws://" + location.host + location.pathname + "socket");
    socket.onopen = () => socket.send(JSON.stringify({ action: "list", category: "garden" }));
    socket.onmessage = (event) => { document.querySelector("p").textContent = JSON.parse(event.data).names; };`;
  router.get("/", (req, res) => send(res, "<h1>In stock now</h1><p></p>", script));
  onMessage((message) => {
    const category = String(JSON.parse(message).category);
    const names = sound
      ? query("SELECT name FROM products WHERE category = ?", category)
      : query(`SELECT name FROM products WHERE category = '${category}'`);
    return JSON.stringify({ names });
  });
});

// An upload's name.
specimen({ kind: "inputs", name: "receipt", checks: "reflected-xss stored-xss" }, (router, { sound }) => {
  const body = `<form method="post" enctype="multipart/form-data">
    <input type="file" name="receipt"><button>Send</button></form>`;
  router.get("/", (req, res) => send(res, body));
  router.post("/", multer().single("receipt"), (req, res) => {
    const name = req.file?.originalname ?? "nothing";
    send(res, `<p>We received ${sound ? escape(name) : name}.</p>`);
  });
});

// Values are escaped, and names are not.
specimen(
  { kind: "inputs", name: "chosen-filters", checks: "reflected-xss", link: "?colour=red" },
  (router, { sound }) => {
    router.get("/", (req, res) => {
      const filters = [...new URL(req.originalUrl, "http://shop.example").searchParams];
      const rows = filters.map(
        ([name, value]) => `<dt>${sound ? escape(name) : name}</dt><dd>${escape(value)}</dd>`,
      );
      send(res, `<h1>Your filters</h1><dl>${rows.join("")}</dl>`);
    });
  },
);

// The destination must contain the original value.
specimen({ kind: "filters", name: "partner", checks: "open-redirect" }, (router, { sound, path }) => {
  const offers = `${path}offers`;
  router.get("/", (req, res) => send(res, `<a href="go?to=${offers}">See the offers</a>`));
  router.get("/offers", (req, res) => send(res, "<p>No offers this week.</p>"));
  router.get("/go", (req, res) => {
    const to = String(req.query.to);
    if (sound ? to.startsWith(offers) : to.includes(offers)) res.redirect(to);
    else send(res.status(400), "<p>Unknown destination.</p>");
  });
});

// The evaluated code must return a string.
specimen({ kind: "code", name: "label", checks: "code-injection" }, (router, { sound }) => {
  router.get("/", (req, res) => {
    const product = { name: "Copper kettle", category: "kitchen" };
    const field = String(req.query.field ?? "product.name");
    try {
      const label = sound
        ? product[field.replace("product.", "")]
        : new Function("product", `return ${field}`)(product);
      send(res, `${form("get", "Preview", { field })}<p>${escape(label.trim())}</p>`);
    } catch {
      send(res.status(400), "<p>This gives no text for a label.</p>");
    }
  });
});

// node-serialize runs the functions in what it reads.
specimen({ kind: "code", name: "wizard", checks: "deserialisation code-injection" }, (router, { sound }) => {
  const state = Buffer.from(serializer.serialize({ step: 1, wrapping: "plain" })).toString("base64");
  const body = `<form method="post"><input type="hidden" name="state" value="${state}"><button>Next</button></form>`;
  router.get("/", (req, res) => send(res, body));
  router.post("/", (req, res) => {
    try {
      const text = Buffer.from(req.body.state, "base64").toString();
      const { wrapping } = sound ? JSON.parse(text) : serializer.unserialize(text);
      send(res, `<p>Wrapping: ${escape(wrapping)}</p>`);
    } catch {
      send(res.status(400), "<p>Please start again.</p>");
    }
  });
});

// The query string's parser makes objects, and so operators.
specimen(
  { kind: "nosql", name: "range", checks: "nosql-injection", link: "?category=study" },
  (router, { sound }) => {
    router.get("/", async (req, res) => {
      const category = sound ? String(req.query.category) : req.query.category;
      const found = await (await productCollection()).find({ category }).toArray();
      send(res, listing(found.map((product) => product.name)));
    });
  },
);

// JavaScript in `$where`, with errors hidden.
specimen({ kind: "nosql", name: "lookup", checks: "nosql-injection code-injection" }, (router, { sound }) => {
  router.get("/", async (req, res) => {
    const name = String(req.query.name ?? "Bread knife");
    const cursor = (await productCollection()).find(sound ? { name } : { $where: `this.name == '${name}'` });
    const found = await cursor
      .maxTimeMS(30_000)
      .toArray()
      .catch(() => []);
    send(res, form("get", "Search", { name }) + listing(found.map((it) => `${it.name}: ${it.price} EUR`)));
  });
});
