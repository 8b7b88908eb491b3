// Files dropped anywhere on the page.

const SOUND = /\.(wav|mp3|m4a|aac|ogg|oga|opus|flac|webm)$/i;

/** @param {File} file */
const isSound = ({ name, type }) => /^(audio|video)\//.test(type) || SOUND.test(name);

/** @param {{pack: (files: File[]) => boolean, sound: (file: File) => unknown, cards: (files: File[]) => unknown}} take */
export function setUpDrop(take) {
  // Entering a child fires before leaving its parent, so the drag is over the page while the count is above zero.
  let depth = 0;
  for (const type of /** @type {const} */ (["dragenter", "dragover", "dragleave", "drop"])) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      depth = { dragenter: depth + 1, dragover: depth || 1, dragleave: Math.max(0, depth - 1), drop: 0 }[type];
      document.body.classList.toggle("dropping", depth > 0);
      if (type !== "drop") return;
      const files = [...event.dataTransfer.files];
      if (take.pack(files)) return;
      const cards = files.filter((file) => !isSound(file));
      if (cards.length) take.cards(cards);
      else if (files.length) take.sound(files[0]);
    });
  }
}
