// Gives a page a value from a source that is no part of its address, and tells the scan where a value arrives.

(() => {
  const CONTEXT = 60;
  const MAX_SOURCES = 50;
  const MAX_MESSAGES = 12;
  // A longer wait is for a session's end or the like.
  const MAX_DELAY_MS = 10_000;
  // In place of a member's name, where the value is read as a list.
  const LIST = "[]";
  const ADDRESSES = ["href", "action", "formaction", "src", "data"];

  /** @type {Set<string>} What scripts have read, as the place and the name of an input. */
  const read = new Set();
  /** @type {string[]} The source text of the listeners for messages. */
  const listeners = [];
  /** @type {{ place: string, name: string, value: string, word: string }} */
  let probe = { place: "", name: "", value: "", word: "" };

  /**
   * @param {string} kind
   * @param {string} text
   */
  function report(kind, text) {
    const at = probe.word === "" ? -1 : text.indexOf(probe.word);
    if (at < 0) return;
    const end = at + probe.word.length;
    const sink = {
      kind,
      before: text.slice(Math.max(0, at - CONTEXT), at),
      after: text.slice(end, end + CONTEXT),
    };
    /** @type {unknown} */
    const signal = Reflect.get(window, "parapetRan");
    if (typeof signal === "function") Reflect.apply(signal, window, [JSON.stringify(sink)]);
  }

  /**
   * Replaces a method by one that is given the original's result.
   * @param {object} owner
   * @param {string} name
   * @param {(self: unknown, given: unknown[], original: () => unknown) => unknown} around
   */
  function wrap(owner, name, around) {
    /** @type {unknown} */
    const original = Reflect.get(owner, name);
    if (typeof original !== "function") return;
    const method = original;
    /**
     * @this {unknown}
     * @param {unknown[]} given
     */
    function wrapped(...given) {
      return around(this, given, () => /** @type {unknown} */ (Reflect.apply(method, this, given)));
    }
    Reflect.set(owner, name, wrapped);
  }

  /**
   * @param {object} owner
   * @param {string} name
   * @param {string} place
   */
  function watchGetter(owner, name, place) {
    const own = Object.getOwnPropertyDescriptor(owner, name);
    /** @type {unknown} */
    const original = own && Reflect.get(own, "get");
    if (typeof original !== "function") return;
    Object.defineProperty(owner, name, {
      ...own,
      get() {
        read.add(`${place}:`);
        return probe.place === place
          ? probe.value
          : /** @type {unknown} */ (Reflect.apply(original, this, []));
      },
    });
  }

  watchGetter(window, "name", "window-name");
  watchGetter(Document.prototype, "referrer", "referrer");
  wrap(Storage.prototype, "getItem", (_, [key], original) => {
    read.add(`storage:${String(key)}`);
    return probe.place === "storage" && probe.name === key ? probe.value : original();
  });
  wrap(EventTarget.prototype, "addEventListener", (self, [type, listener], original) => {
    if (type === "message" && (self ?? window) === window) listeners.push(String(listener));
    return original();
  });

  /** @type {Map<unknown, () => unknown>} By their ids, the timeouts that have not run. */
  const waiting = new Map();

  function watchTimeouts() {
    wrap(window, "clearTimeout", (_, [id], original) => {
      waiting.delete(id);
      return original();
    });
    wrap(window, "setTimeout", (_, given, original) => {
      const [handler, delay, ...values] = given;
      if (typeof handler !== "function" || !(Number(delay) <= MAX_DELAY_MS)) return original();
      const run = () => {
        waiting.delete(id);
        Reflect.apply(handler, window, values);
      };
      given[0] = run;
      const id = original();
      waiting.set(id, run);
      return id;
    });
  }

  /** With Trusted Types asked for, the browser hands a default policy every string on its way to becoming markup or code. */
  function watchSinks() {
    /** @param {string} kind */
    const noting = (kind) => (/** @type {string} */ text) => {
      report(kind, text);
      return text;
    };
    const rules = {
      createHTML: noting("markup"),
      createScript: noting("code"),
      createScriptURL: noting("script"),
    };
    /** @type {unknown} */
    const types = Reflect.get(window, "trustedTypes");
    if (typeof types !== "object" || types === null) return;
    /** @type {unknown} */
    let policy;
    // The page may want a default policy of its own, and there can be only one.
    wrap(types, "createPolicy", (_, [name], original) =>
      name === "default" && policy ? policy : original(),
    );
    /** @type {unknown} */
    const create = Reflect.get(types, "createPolicy");
    try {
      if (typeof create === "function") policy = Reflect.apply(create, types, ["default", rules]);
    } catch {
      // The page allows only policies of its own.
    }
    wrap(JSON, "parse", (_, [text], original) => {
      if (typeof text !== "string" || !text.startsWith(probe.word)) return original();
      report("json", text);
      // It stands for a list of the value, or for an object with the value in whichever member is asked for.
      const get = (/** @type {object} */ _target, /** @type {string | symbol} */ name) => {
        if (name in Object.prototype || name === "then") return undefined;
        if (name in Array.prototype) {
          report("member", LIST + probe.word);
          /** @type {unknown} */
          const member = Reflect.get([text], name);
          return typeof member === "function" ? /** @type {unknown} */ (member.bind([text])) : member;
        }
        if (typeof name !== "string") return undefined;
        report("member", name + probe.word);
        return text;
      };
      return new Proxy({}, { get });
    });
  }

  /** @returns {unknown[]} The value by itself, and in each member that a listener names, for each kind that it tells apart. */
  function messages() {
    const code = [...listeners, String(window.onmessage)].join("\n");
    const members = [...code.matchAll(/\.(\w+)|[{,]\s*(\w+)(?=\s*[,}:])/g)].map((it) => it[1] ?? it[2] ?? "");
    const compared = [...code.matchAll(/(\w+)\s*[!=]==?\s*["']([\w:.-]+)["']/g)].map((it) => [it[1], it[2]]);
    const turned = [...code.matchAll(/["']([\w:.-]+)["']\s*[!=]==?\s*[\w.]*?(\w+)\b(?!\.)/g)].map((it) => [
      it[2],
      it[1],
    ]);
    const switched = /switch\s*\([\w.]*?(\w+)\)/.exec(code)?.[1];
    const cases = [...code.matchAll(/case\s*["']([\w:.-]+)["']/g)].map((it) => [switched, it[1]]);
    const kinds = [...compared, ...turned, ...cases].filter(([name]) => name !== "origin");
    const flat = Object.fromEntries(
      members.filter((it) => it !== "toString").map((name) => [name, probe.value]),
    );
    // What is read as `data.payload.html` has to be an object.
    const parents = [...code.matchAll(/(?<=\.)(\w+)\.\w+\b(?!\()/g)]
      .map((it) => it[1] ?? "")
      .filter((it) => it !== "data");
    const filled = { ...flat, ...Object.fromEntries(parents.map((name) => [name, flat])) };
    const objects = [filled, ...kinds.map(([name = "", kind]) => ({ ...filled, [name]: kind }))].slice(
      0,
      MAX_MESSAGES,
    );
    return [
      probe.value,
      ...(code.includes("JSON.parse") ? objects.map((it) => JSON.stringify(it)) : objects),
    ];
  }

  /** @param {string} word */
  const attributesWith = (word) =>
    [...document.querySelectorAll("*")].flatMap((element) =>
      [...element.attributes]
        .filter((it) => it.value.includes(word))
        .map(({ name, value }) => ({ element, name, value })),
    );

  const calls = {
    /** @param {typeof probe} given */
    prepare: (given) => {
      if (window !== window.top) return;
      probe = given;
      watchTimeouts();
      if (probe.word !== "") watchSinks();
    },
    sources: () =>
      [...(listeners.length > 0 || window.onmessage ? ["post-message:"] : []), ...read].slice(0, MAX_SOURCES),
    /** Runs the timeouts that are waiting now, and says whether there were any. */
    hurry: () => {
      const due = [...waiting];
      for (const [id, run] of due) {
        clearTimeout(Number(id));
        queueMicrotask(run);
      }
      return due.length > 0;
    },
    /** As from another site, so that a listener which checks the origin passes over them. */
    post: () => {
      const frame = document.documentElement.appendChild(document.createElement("iframe"));
      const from = { origin: "https://parapet.invalid", source: frame.contentWindow };
      // It must not pass for one of the page's own frames.
      frame.remove();
      for (const data of messages()) window.dispatchEvent(new MessageEvent("message", { data, ...from }));
    },
    /** Tells of the links and forms whose address has the word. */
    reportAddresses: () => {
      for (const { name, value } of attributesWith(probe.word).filter((it) => ADDRESSES.includes(it.name)))
        report(name.endsWith("action") ? "form" : "link", value);
    },
    /** @param {string} call Does what it takes to run the handlers and addresses that have it. */
    trigger: (call) => {
      for (const { element, name, value } of attributesWith(call)) {
        if (name.startsWith("on")) element.dispatchEvent(new MouseEvent(name.slice(2)));
        else if (!value.trim().startsWith("javascript:")) continue;
        else if (element instanceof HTMLFormElement) HTMLFormElement.prototype.submit.call(element);
        else if (element instanceof HTMLElement && element.getAttribute("target") !== "_blank")
          element.click();
      }
    },
    /** @param {string} name */
    isPolluted: (name) => Object.hasOwn(Object.prototype, name),
  };
  Object.defineProperty(window, "parapetProbe", { value: Object.freeze(calls) });
})();
