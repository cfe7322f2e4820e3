// Mistakes of every kind, in other contexts than those of the files beside this one.

import { randomBytes } from "node:crypto";
import { stat } from "node:fs/promises";
import { extname, resolve } from "node:path";
import multer from "multer";
import { escape, form, listing, manuals, productCollection, query, send, specimen } from "../pages.js";

// Only the status says whether a file exists.
specimen({ kind: "encoded", name: "print-queue", checks: "path-traversal" }, (router, { sound }) => {
  router.get("/", (req, res) => send(res, '<a href="ready?source=deliveries.txt">Is my document ready?</a>'));
  router.get("/ready", async (req, res) => {
    const source = String(req.query.source);
    const allowed = !sound || /^\w+\.txt$/.test(source);
    const file = allowed && (await stat(resolve(manuals, source)).catch(() => false));
    res.status(file ? 200 : 404).json({ ready: Boolean(file) });
  });
});

// A message that is a JSON string.
specimen({ kind: "dom", name: "notices", checks: "dom-xss" }, (router, { sound }) => {
  const script = `window.onmessage = ({ data }) => {
      const { notice } = JSON.parse(data);
      if (notice) document.querySelector("section").insertAdjacent${sound ? "Text" : "HTML"}("beforeend", notice);
    };`;
  router.get("/", (req, res) => send(res, "<h1>Notices</h1><section></section>", script));
});

// A link's destination, in a script file.
specimen(
  { kind: "dom", name: "size-guide", checks: "dom-xss dom-destination open-redirect", link: "?from=./" },
  (router, { sound }) => {
    const script = `const from = new URLSearchParams(location.search).get("from") || "./";
    document.getElementById("back").setAttribute("href", ${sound ? '/^\\.\\/[\\w-]*$/.test(from) ? from : "./"' : "from"});`;
    router.get("/", (req, res) =>
      send(res, '<h1>Sizes</h1><a id="back">Back</a><script src="guide.js"></script>'),
    );
    router.get("/guide.js", (req, res) => res.type("js").send(script));
  },
);

// Vue compiles what the server rendered.
specimen(
  { kind: "templates", name: "gift-note", checks: "client-template-injection" },
  (router, { sound }) => {
    router.all("/", (req, res) => {
      const note = String(req.body.note ?? "With love");
      const app = `<div id="app"><q${sound ? " v-pre" : ""}>${escape(note)}</q> costs {{ price }} EUR</div>`;
      const script = 'Vue.createApp({ data: () => ({ price: 2 }) }).mount("#app");';
      send(res, `${form("post", "Preview", { note })}${app}<script src="../static/vue.js"></script>`, script);
    });
  },
);

// A plain text message on a WebSocket.
specimen({ kind: "inputs", name: "parcel-chat", checks: "sql-injection" }, (router, { sound, onMessage }) => {
  const script = `const line = new WebSocket(new URL("socket", location.href.replace("http", "ws")));
    line.addEventListener("open", () => line.send("KT-2041"));
    line.addEventListener("message", ({ data }) => document.querySelector("p").append(data));`;
  router.get("/", (req, res) => send(res, "<h1>Where is my parcel?</h1><p></p>", script));
  onMessage((reference) => {
    try {
      const [status] = sound
        ? query("SELECT status FROM orders WHERE reference = ?", reference)
        : query(`SELECT status FROM orders WHERE reference = '${reference}'`);
      return status ? `Your parcel is ${status}.` : "We do not know this parcel.";
    } catch {
      return "We do not know this parcel.";
    }
  });
});

// A GET sets a cookie, which another page sorts by.
specimen({ kind: "stored", name: "ordering", checks: "sql-injection" }, (router, { sound, path }) => {
  router.get("/", (req, res) =>
    send(res, '<a href="prefer?by=price">Cheapest first</a> <a href="list">Products</a>'),
  );
  router.get("/prefer", (req, res) => {
    send(
      res.cookie("order_by", String(req.query.by), { path, httpOnly: true }),
      '<a href="list">To the products</a>',
    );
  });
  router.get("/list", (req, res) => {
    const wanted = req.cookies.order_by ?? "name";
    const column = sound && wanted !== "price" ? "name" : wanted;
    send(res, listing(query(`SELECT name FROM products ORDER BY ${column}`)));
  });
});

// Removes script tags and two handlers by name.
specimen({ kind: "filters", name: "engraving", checks: "reflected-xss" }, (router, { sound }) => {
  router.get("/", (req, res) => {
    const text = String(req.query.text ?? "For Timo");
    const cleaned = text.replace(/<\/?script[^>]*>|onerror|onload|javascript:/gi, "");
    send(res, `${form("get", "Preview", { text })}<figure>${sound ? escape(cleaned) : cleaned}</figure>`);
  });
});

// Inside a string in evaluated code.
specimen({ kind: "code", name: "voucher", checks: "code-injection" }, (router, { sound }) => {
  router.get("/", (req, res) => {
    const code = String(req.query.code ?? "spring");
    let verdict;
    try {
      const normalised = sound ? code.toUpperCase() : eval(`"${code}".toUpperCase()`);
      verdict = normalised === "SPRING" ? "Ten percent off." : "This voucher is not valid.";
    } catch {
      verdict = "This voucher is not valid.";
    }
    send(res, `${form("get", "Check", { code })}<p>${verdict}</p>`);
  });
});

// An operator in a JSON body.
specimen({ kind: "nosql", name: "quote", checks: "nosql-injection" }, (router, { sound }) => {
  const script = `fetch("price", {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ product: "Reading lamp" }),
    }).then((response) => response.json()).then(({ price }) => document.querySelector("p").append(price));`;
  router.get("/", (req, res) => send(res, "<h1>Your quote</h1><p></p>", script));
  router.post("/price", async (req, res) => {
    if (sound && typeof req.body.product !== "string")
      return res.status(400).json({ error: "Name a product" });
    const product = await (await productCollection()).findOne({ name: req.body.product }).catch(() => null);
    res.json({ name: product?.name ?? null, price: product?.price ?? null });
  });
});

// The file's extension decides its type, and only the claimed type is checked.
specimen({ kind: "uploads", name: "invoices", checks: "active-upload stored-xss" }, (router, { sound }) => {
  const files = new Map();
  const body = `<form method="post" enctype="multipart/form-data">
    <input type="file" name="invoice" accept="application/pdf"><button>Submit</button></form>`;
  router.get("/", (req, res) => send(res, body));
  router.post("/", multer().single("invoice"), (req, res) => {
    if (req.file?.mimetype !== "application/pdf") return send(res.status(415), "<p>Only PDF, please.</p>");
    const extension = sound ? "pdf" : extname(req.file.originalname).replace(/\W/g, "");
    const name = `${randomBytes(5).toString("hex")}.${extension}`;
    files.set(name, req.file.buffer);
    send(res, `<a href="kept/${name}">View your invoice</a>`);
  });
  router.get("/kept/:name", ({ params: { name } }, res) => {
    if (files.has(name)) res.type(extname(name)).send(files.get(name));
    else res.sendStatus(404);
  });
});

// The session travels in the links, after a redirect.
specimen({ kind: "origin", name: "kiosk", checks: "session-in-url" }, (router, { sound, path }) => {
  const sessions = new Set();
  router.get(["/", "/wishlist"], (req, res) => {
    const given = sound ? req.cookies.kiosk_session : req.query.sessionId;
    const id = sessions.has(given) ? given : randomBytes(18).toString("base64url");
    sessions.add(id);
    if (sound) res.cookie("kiosk_session", id, { path, httpOnly: true, sameSite: "lax" });
    else if (id !== given) return res.redirect(`${path}?sessionId=${id}`);
    const suffix = sound ? "" : `?sessionId=${id}`;
    send(
      res,
      `<h1>${req.path === "/" ? "Kiosk" : "Your wish list"}</h1><a href="wishlist${suffix}">Wish list</a>`,
    );
  });
});
