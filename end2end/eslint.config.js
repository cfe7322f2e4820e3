// Lints the tests and the scripts of the dashboard and the scanner, with types. It is run from the repository's root.

import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig(
  globalIgnores(["end2end/clients/*/generated", "end2end/playwright-report", "end2end/test-results"]),
  js.configs.recommended,
  typescript.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { project: "./tsconfig.json", tsconfigRootDir: import.meta.dirname } },
    // tsc knows the globals.
    rules: { "no-undef": "off" },
  },
  {
    files: ["end2end/tests/**"],
    rules: {
      "no-restricted-properties": [
        "error",
        { property: "route", message: "It can miss a request. Use the `intercept` fixture." },
      ],
    },
  },
  {
    // Their packages, and so their types, are installed only where scripts/specimens is used.
    files: ["end2end/specimens/**"],
    extends: [typescript.configs.disableTypeChecked],
    languageOptions: {
      globals: { Buffer: "readonly", console: "readonly", process: "readonly", URL: "readonly" },
    },
    rules: { "no-undef": "error" },
  },
);
