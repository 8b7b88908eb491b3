// The page's theme and language.

import { translatePage } from "../i18n.js";
import { prefer, state } from "../store.js";
import { byId } from "../ui/dom.js";

export function setUpAppearance() {
  const theme = byId("theme", HTMLSelectElement);
  const locale = byId("locale", HTMLSelectElement);

  function apply() {
    document.documentElement.dataset.theme = state.preferences.theme;
    translatePage();
  }

  theme.value = state.preferences.theme;
  locale.value = state.preferences.locale;
  theme.onchange = locale.onchange = () => {
    prefer({ theme: theme.value, locale: locale.value });
    apply();
  };
  apply();
}
