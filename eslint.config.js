import js from "@eslint/js";
import globals from "globals";

const message = "Text from users and models must only ever be set as text.";

export default [
  { ignores: ["web_client/vendor"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "max-lines": ["error", 350],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"].map((property) => ({ property, message })),
      ],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
