// Several files as one tar archive. The browser reads them from the disk only as it sends them.

const BLOCK = 512;
const encoder = new TextEncoder();

/**
 * @param {string} kind "0" for a file, and "L" for the name of the next one
 * @param {Blob} content
 */
function entry(kind, content) {
  const header = new Uint8Array(BLOCK);
  /** @type {(offset: number, text: string) => void} */
  const write = (offset, text) => header.set(encoder.encode(text), offset);
  write(0, "-");
  write(124, content.size.toString(8).padStart(11, "0"));
  // The checksum is taken with blanks in its own place.
  write(148, `        ${kind}`);
  const sum = header.reduce((total, byte) => total + byte, 0);
  write(148, `${sum.toString(8).padStart(6, "0")}\0`);
  return [header, content, new Uint8Array((BLOCK - (content.size % BLOCK)) % BLOCK)];
}

/** @param {File[]} files */
export function tar(files) {
  const entries = files.flatMap((file) => [
    ...entry("L", new Blob([file.webkitRelativePath || file.name])),
    ...entry("0", file),
  ]);
  return new Blob([...entries, new Uint8Array(2 * BLOCK)]);
}
