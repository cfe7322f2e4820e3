// Scripts that trust what the browser gives them.

import { escape, form, send, specimen } from "../pages.js";

const sink = (sound) => (sound ? "textContent" : "innerHTML");

specimen({ kind: "dom", name: "popup", checks: "dom-xss" }, (router, { sound }) => {
  const script = `document.querySelector("h1").${sink(sound)} = "Help: " + (window.name || "general");`;
  router.get("/", (req, res) => send(res, "<h1></h1><p>Ask at the counter.</p>", script));
});

// The whole query, without a name.
specimen({ kind: "dom", name: "glossary", checks: "dom-xss", link: "?enamel" }, (router, { sound }) => {
  const script = `const word = decodeURIComponent(location.search.slice(1));
    document.write("<h2>" + ${sound ? 'word.replace(/[^a-z ]/gi, "")' : "word"} + "</h2>");`;
  router.get("/", (req, res) => send(res, "<h1>Glossary</h1>", script));
});

// One page keeps a parameter in storage, and another renders it.
specimen(
  { kind: "dom", name: "recent", checks: "dom-xss stored-xss", link: "?item=kettle" },
  (router, { sound }) => {
    const keep = `const item = new URLSearchParams(location.search).get("item");
    if (item) localStorage.setItem("${sound ? "lastSeen" : "lastViewed"}", item);`;
    const show = `document.querySelector("p").${sink(sound)} = localStorage.getItem("${sound ? "lastSeen" : "lastViewed"}");`;
    router.get("/", (req, res) => send(res, '<h1>Product</h1><a href="history">Recently viewed</a>', keep));
    router.get("/history", (req, res) => send(res, "<h1>Recently viewed</h1><p></p>", show));
  },
);

// Evaluated only after a click.
specimen({ kind: "dom", name: "total", checks: "dom-xss", link: "?quantity=3" }, (router, { sound }) => {
  const script = `document.querySelector("button").addEventListener("click", () => {
      const quantity = new URLSearchParams(location.search).get("quantity");
      document.querySelector("output").value = ${sound ? "Number(quantity) * 17" : 'eval(quantity + " * 17")'};
    });`;
  router.get("/", (req, res) =>
    send(res, '<button type="button">Show the total</button> <output></output>', script),
  );
});

// Escaped for HTML, inside an AngularJS application.
specimen({ kind: "templates", name: "results", checks: "client-template-injection" }, (router, { sound }) => {
  router.get("/", (req, res) => {
    const q = String(req.query.q ?? "lamp");
    const heading = `<h1${sound ? " ng-non-bindable" : ""}>Results for ${escape(q)}</h1>`;
    const app = `<div ng-app ng-init="count = 0">${heading}<p>{{ count }} products</p></div>`;
    send(res, `${form("get", "Search", { q })}${app}<script src="../static/angular.js"></script>`);
  });
});

// A home-made parser for names with brackets.
specimen(
  { kind: "templates", name: "grid", checks: "prototype-pollution", link: "?view[columns]=3" },
  (router, { sound }) => {
    const script = `const settings = {};
    for (const [name, value] of new URLSearchParams(location.search)) {
      const keys = name.replaceAll("]", "").split("[");
      ${sound ? 'if (keys.some((key) => key in Object.prototype || key === "prototype")) continue;' : ""}
      let target = settings;
      for (const key of keys.slice(0, -1)) target = target[key] = target[key] || {};
      target[keys.at(-1)] = value;
    }
    document.querySelector("p").textContent = (settings.view?.columns ?? 2) + " columns";`;
    router.get("/", (req, res) => send(res, "<h1>All products</h1><p></p>", script));
  },
);

// A stored value that only a script renders.
specimen(
  { kind: "stored", name: "reviews", checks: "stored-xss dom-xss reflected-xss" },
  (router, { sound, path }) => {
    const reviews = ["Boils quickly."];
    const script = `fetch("list").then((response) => response.json()).then((reviews) => {
      for (const review of reviews) {
        document.querySelector("ul").appendChild(document.createElement("li")).${sink(sound)} = review;
      }
    });`;
    router.get("/", (req, res) =>
      send(res, `<ul></ul>${form("post", "Add a review", { review: "" })}`, script),
    );
    router.get("/list", (req, res) => res.json(reviews.slice(-200)));
    router.post("/", (req, res) => {
      reviews.push(String(req.body.review));
      res.redirect(303, path);
    });
  },
);
