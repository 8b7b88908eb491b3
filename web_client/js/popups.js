// Closes the `<details class="popup">` cards on Escape, or when the pointer or the focus goes elsewhere.

const openPopups = () => /** @type {NodeListOf<HTMLDetailsElement>} */ (document.querySelectorAll(".popup[open]"));

export function setUpPopups() {
  for (const type of ["pointerdown", "focusin"]) {
    document.addEventListener(type, ({ target }) => {
      for (const popup of openPopups()) popup.open = target instanceof Node && popup.contains(target);
    });
  }
  document.addEventListener("keydown", (event) => {
    if (event.key !== "Escape") return;
    for (const popup of openPopups()) {
      popup.open = false;
      popup.querySelector("summary")?.focus();
      event.preventDefault();
    }
  });
}
