// What a case is written with: its declaration, the layout and the shop's data.

import { readFileSync } from "node:fs";
import { MongoClient } from "mongodb";
import sqlite from "node-sqlite3-wasm";

const data = process.env.SPECIMENS_DATA;
export const manuals = `${data}/manuals`;
export const customers = JSON.parse(readFileSync(`${data}/customers.json`, "utf8"));

export const cases = [];

/**
 * Declares a case. `build` is called twice, for the vulnerable page and for its twin, with a router of its own
 * and `{ sound, path, onMessage }`. `link` is what the index page's link adds to the path.
 */
export function specimen({ kind, name, checks, login = "", link = "" }, build) {
  cases.push({ kind, name, checks: checks.split(" "), login, link, build });
}

export const escape = (text) =>
  String(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

export function send(res, body, script = "") {
  const header = res.req.user
    ? `<header>Signed in as ${res.req.user}. <a href="/logout">Sign out</a></header>`
    : "";
  const head = '<head><meta charset="utf-8"><title>Corner shop</title></head>';
  const scripts = script && `<script>${script}</script>`;
  res.send(
    `<!doctype html><html lang="en">${head}<body>${header}<main>${body}</main>${scripts}</body></html>`,
  );
}

export function form(method, button, fields) {
  const inputs = Object.entries(fields).map(
    ([name, value]) => `<label>${name} <input name="${name}" value="${escape(value)}"></label>`,
  );
  return `<form method="${method}">${inputs.join("")}<button>${button}</button></form>`;
}

export function listing(items) {
  const rows = items.map((item) => `<li>${escape(item)}</li>`).join("");
  return rows ? `<ul>${rows}</ul>` : "<p>Nothing matches.</p>";
}

const shop = new sqlite.Database();
shop.exec(readFileSync(`${data}/shop.sql`, "utf8"));

/** Returns the first column. */
export const query = (sql, ...values) => shop.all(sql, values).map((row) => Object.values(row)[0]);

let products;

/** The same products in MongoDB, which is filled at the first use. */
export function productCollection() {
  products ??= (async () => {
    const collection = new MongoClient("mongodb://127.0.0.1").db("shop").collection("products");
    await collection.insertMany(shop.all("SELECT * FROM products"));
    return collection;
  })();
  return products;
}
