// What the page's origin has in IndexedDB, in Cache Storage and in its private file system.
// Each store is [place, name, entries]. `unread` names those that were too large or did not answer.
async ({ mostListed, mostRead, mostBytes, waitMs }) => {
  const [stores, unread] = [[], []];
  // What the service workers of Angular, Flutter, Workbox and Serwist note about the build's files.
  const BOOKKEEPING = /^(ngsw:.*:db:.*|flutter-app-manifest|(workbox|serwist)-expiration)$/;
  const checksum = (codes) => codes.reduce((sum, code) => Math.imul(sum ^ code, 16777619), 0) >>> 0;
  const ofBytes = (bytes) => `${bytes.length} bytes, checksum ${checksum(bytes)}`;
  const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const result = (request) =>
    new Promise((resolve, reject) => Object.assign(request, { onsuccess: () => resolve(request.result), onerror: () => reject(request.error) }));

  // As JSON would have it, without losing what JSON cannot hold.
  const plain = async (value, name, above = []) => {
    if (typeof value === "string") return value.toWellFormed();
    if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
    if (typeof value !== "object" || value instanceof RegExp || value instanceof Error) return `(${String(value)})`;
    if (above.includes(value)) return "(circular)";
    if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
    if (value instanceof ArrayBuffer) return ofBytes(new Uint8Array(value));
    if (ArrayBuffer.isView(value)) return ofBytes(new Uint8Array(value.buffer, value.byteOffset, value.byteLength));
    if (value instanceof Blob) {
      if (value.size > mostBytes) {
        unread.push(`a file in ${name}`);
        return `${value.size} bytes`;
      }
      return /^text\/|json/.test(value.type) ? value.text() : ofBytes(new Uint8Array(await value.arrayBuffer()));
    }
    const inner = (one) => plain(one, name, [...above, value]);
    if (Array.isArray(value) || value instanceof Set || value instanceof Map) return Promise.all([...value].map(inner));
    if (window.CryptoKey && value instanceof CryptoKey) return `(${value.algorithm.name} key)`;
    const fields = Object.entries(value.toJSON instanceof Function ? value.toJSON() : value).sort(([a], [b]) => (a < b ? -1 : 1));
    return Object.fromEntries(await Promise.all(fields.map(async ([key, one]) => [key.toWellFormed(), await inner(one)])));
  };
  const add = async (place, name, found, listed = mostListed) => {
    const label = `${place} ${name}`.trim().toWellFormed();
    if (found.length > mostRead) unread.push(`all but ${mostRead} entries of ${label}`);
    const entries = await plain(found.slice(0, mostRead), label);
    const rest = entries.splice(listed);
    if (rest.length) entries.push(["(the rest)", `${rest.length} entries, checksum ${checksum(new TextEncoder().encode(JSON.stringify(rest)))}`]);
    stores.push([place, name.toWellFormed(), entries]);
  };

  const readDatabases = async () => {
    // Nothing else shows that the page is still writing.
    for (let waited = 0; waited < waitMs / 2 && bd.ask("storing", [document])[0]?.[1]; waited += 20) await pause(20);
    for (const { name } of await indexedDB.databases()) {
      if (BOOKKEEPING.test(name)) continue;
      const opening = indexedDB.open(name);
      // The page has just deleted it, and we must not make it anew.
      opening.onupgradeneeded = () => opening.transaction.abort();
      const database = await result(opening).catch(() => null);
      if (!database) continue;
      const reads = [...database.objectStoreNames].map(async (storeName) => {
        const store = database.transaction(storeName).objectStore(storeName);
        const [keys, values] = await Promise.all([store.getAllKeys(null, mostRead + 1), store.getAll(null, mostRead + 1)].map(result));
        await add("IndexedDB", `${name}/${storeName}`, keys.map((key, at) => [key, values[at]]));
      });
      // An open connection would block the page's next upgrade. It closes once the reads are over.
      database.close();
      await Promise.all(reads);
    }
  };
  // A cache's name often has the build's version in it, so all caches count as one.
  const readCaches = async () => {
    const found = new Map();
    for (const name of (await window.caches?.keys()) ?? []) {
      if (BOOKKEEPING.test(name)) continue;
      const cache = await caches.open(name);
      for (const request of await cache.keys()) {
        const response = await cache.match(request);
        if (!response) continue;
        // A copy of a server's answer is compared by what the page does with it.
        const isOwn = !response.url && /^$|json|^text\/plain/.test(response.headers.get("content-type") ?? "");
        const address = request.url.replace(location.origin, "");
        found.set(isOwn ? address : address.split("?")[0], isOwn ? await response.text() : `a copy with status ${response.status}`);
      }
    }
    await add("Cache Storage", "", [...found].sort(), mostRead);
  };
  const readFiles = async () => {
    const [folders, found] = [navigator.storage ? [["", await navigator.storage.getDirectory()]] : [], []];
    for (const [path, folder] of folders) {
      for await (const [name, handle] of folder) {
        if (handle.kind === "directory") folders.push([`${path}/${name}`, handle]);
        else found.push([`${path}/${name}`, await handle.getFile()]);
      }
    }
    await add("private files", "", found.sort(([a], [b]) => (a < b ? -1 : 1)));
  };

  const readers = { IndexedDB: readDatabases, "Cache Storage": readCaches, "the private file system": readFiles };
  const read = async ([name, reader]) => {
    // A sandboxed document has no storage.
    const outcome = reader().then(() => true, (error) => error?.name === "SecurityError");
    if (!(await Promise.race([outcome, pause(waitMs)]))) unread.push(name);
  };
  await Promise.all(Object.entries(readers).map(read));
  return { stores, unread };
}
