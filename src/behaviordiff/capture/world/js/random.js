// Seeds every source of randomness, with a new stream for each document that a tab loads.
({ seed }) => {
  const { imul, floor } = Math;
  let documents = 0;
  if (window === top && location.protocol.startsWith("http")) {
    // The count is in storage only between two documents, so the page never sees it.
    const key = "behaviordiff.documents";
    try {
      const storage = sessionStorage;
      documents = Number(storage.getItem(key));
      storage.removeItem(key);
      addEventListener("pagehide", () => storage.setItem(key, documents + 1));
    } catch {
      // A sandboxed document has no storage.
    }
  }

  let state = imul(seed + 1, 0x2c1b3c6d) ^ imul(documents * 2 + (window === top ? 0 : 1), 0x297a2d39);
  const next = () => {
    let mixed = (state = (state + 0x9e3779b9) | 0);
    mixed = imul(mixed ^ (mixed >>> 16), 0x85ebca6b);
    mixed = imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return (mixed ^ (mixed >>> 16)) >>> 0;
  };
  Math.random = () => (next() * 2 ** 21 + (next() >>> 11)) / 2 ** 53;

  const check = crypto.getRandomValues.bind(crypto);
  Crypto.prototype.getRandomValues = (array) => {
    check(array);
    const bytes = new Uint8Array(array.buffer, array.byteOffset, array.byteLength);
    for (let i = 0; i < bytes.length; i++) bytes[i] = next();
    return array;
  };
  if (crypto.randomUUID) {
    const digit = (slot) => (slot === "x" ? next() % 16 : 8 + floor(next() % 4)).toString(16);
    Crypto.prototype.randomUUID = () => "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, digit);
  }
}
