import js from "@eslint/js";
import globals from "globals";

const page = { ...globals.browser, wasm_bindgen: "readonly" };

export default [
  js.configs.recommended,
  { files: ["replay-viewer/web/*.js"], languageOptions: { sourceType: "script", globals: page } },
  // A test hands functions to the page.
  { files: [".ci/browser/*.js"], languageOptions: { globals: { ...globals.node, ...page } } },
  // The manual's logger and its game, where `.ci/loggers` has put them.
  { files: ["*.mjs"], languageOptions: { globals: globals.node } },
];
