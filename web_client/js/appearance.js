// The page's theme and language.

import { byId } from "./dom.js";
import { translatePage } from "./i18n.js";
import { prefer, preferences } from "./preferences.js";

export function setUpAppearance() {
  const theme = byId("theme", HTMLSelectElement);
  const locale = byId("locale", HTMLSelectElement);

  function apply() {
    document.documentElement.dataset.theme = preferences.theme;
    translatePage();
  }

  theme.value = preferences.theme;
  locale.value = preferences.locale;
  theme.onchange = locale.onchange = () => {
    prefer({ theme: theme.value, locale: locale.value });
    apply();
  };
  apply();
}
