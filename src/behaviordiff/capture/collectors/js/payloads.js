// Tells of what the browser's own record of requests lacks: bodies given as a Blob, the messages of streams, and what
// came of a shared worker's script.
({ mark, mostMessages, mostCharacters, mostBytes }) => {
  const { debug } = console;
  const { stringify } = JSON;
  const { apply, construct } = Reflect;
  const { addEventListener: listen } = EventTarget.prototype;
  const shortened = (text) => {
    let sum = 0;
    for (let at = mostCharacters; at < text.length; at++) sum = Math.imul(sum ^ text.charCodeAt(at), 16777619);
    return text.slice(0, mostCharacters).toWellFormed() + (text.length > mostCharacters ? ` ${text.length} ${sum}` : "");
  };
  const tell = (kind, url, text) => debug(mark + stringify([kind, String(new URL(url, location.href)), shortened(text)]));
  // Bytes that are no UTF-8 all decode to one character, so a checksum has to tell them apart.
  const decoded = async (blob) => {
    const text = await blob.text();
    if (!text.includes("\ufffd")) return text;
    const bytes = new Uint8Array(await blob.arrayBuffer());
    return `${text} ${bytes.reduce((sum, byte) => Math.imul(sum ^ byte, 16777619), 0)}`;
  };
  const fieldsOf = async (url, form, left) => {
    const fields = [...new Set(form.keys())].map(async (name) => {
      const values = await Promise.all(form.getAll(name).map((value) => textOf(url, value, left)));
      return [name, values.length > 1 ? values : values[0]];
    });
    return Object.fromEntries(await Promise.all(fields));
  };
  // The parts of a form share one allowance of bytes. What lies beyond it is never read, and the report says so.
  const textOf = async (url, data, left = { bytes: mostBytes }) => {
    if (data instanceof FormData) return stringify(await fieldsOf(url, data, left));
    if (typeof data === "string") return data;
    const size = data instanceof Blob ? data.size : (data?.byteLength ?? 0);
    const most = left.bytes;
    left.bytes = Math.max(0, most - size);
    if (size <= most) return decoded(data instanceof Blob ? data : new Blob([data]));
    tell("cut", url, "bytes");
    const start = data instanceof Blob ? data.slice(0, most) : new Blob([new Uint8Array(data.buffer ?? data, data.byteOffset ?? 0, most)]);
    return `${await start.text()} (${size} bytes)`;
  };
  // A Request gives its body only as a stream, which may have no end.
  const startOf = async (stream) => {
    const reader = stream.getReader();
    const chunks = [];
    for (let size = 0; size <= mostBytes; size += chunks.at(-1).byteLength) {
      const { done, value } = await reader.read();
      if (done) return new Blob(chunks);
      chunks.push(value);
    }
    reader.cancel().catch(() => {});
    // Where the last chunk ends is chance.
    return new Blob(chunks).slice(0, mostBytes + 1);
  };
  const read = (kind, url, data) => {
    try {
      if (typeof data === "string") tell(kind, url, data);
      else textOf(url, data).then((text) => tell(kind, url, text)).catch(() => {});
    } catch {
      // The page's own call says what is wrong with it.
    }
  };
  const before = (owner, name, then) => {
    owner[name] = new Proxy(owner[name], {
      apply(target, self, args) {
        then(self, args);
        return apply(target, self, args);
      },
    });
  };

  const body = (url, data) => {
    if (data instanceof Blob || (data instanceof FormData && [...data.values()].some((value) => value instanceof Blob))) read("body", url, data);
  };
  const opened = new WeakMap();
  before(Navigator.prototype, "sendBeacon", (_, [url, data]) => body(url, data));
  before(XMLHttpRequest.prototype, "open", (request, [, url]) => opened.set(request, url));
  before(XMLHttpRequest.prototype, "send", (request, [data]) => body(opened.get(request), data));
  before(window, "fetch", (_, [resource, options]) => {
    const isRequest = resource instanceof Request;
    if (options?.body) body(isRequest ? resource.url : resource, options.body);
    else if (isRequest && resource.body && !resource.bodyUsed) startOf(resource.clone().body).then((blob) => body(resource.url, blob), () => {});
  });

  const counts = new Map();
  const message = (kind, { url }, data) => {
    const count = counts.set(kind + url, (counts.get(kind + url) ?? 0) + 1).get(kind + url);
    if (count <= mostMessages) read(kind, url, data);
    else if (count === mostMessages + 1) read("cut", url, "messages");
  };
  const watched = (Stream, start) =>
    new Proxy(Stream, {
      construct(target, args, derived) {
        const stream = construct(target, args, derived);
        start(stream, args);
        return stream;
      },
    });
  if (window.SharedWorker) {
    window.SharedWorker = watched(SharedWorker, (worker, [script]) => {
      const url = new URL(script, document.baseURI).href.split("#")[0];
      tell("worker", url, "started");
      apply(listen, worker, ["error", () => tell("worker", url, "failed")]);
    });
  }
  const heard = new WeakMap();
  const hear = (stream, type) => {
    if (!heard.has(stream)) heard.set(stream, new Set(["open", "error"]));
    if (heard.get(stream).has(type)) return;
    heard.get(stream).add(type);
    apply(listen, stream, [type, ({ data }) => message("received", stream, type === "message" ? data : `${type}: ${data}`)]);
  };
  window.EventSource = watched(EventSource, (stream) => hear(stream, "message"));
  before(EventSource.prototype, "addEventListener", (stream, [type]) => hear(stream, type));
  const watchedSocket = (Socket) => {
    if (Object.hasOwn(Socket.prototype, "send")) before(Socket.prototype, "send", (socket, [data]) => message("sent", socket, data));
    return watched(Socket, (socket) => hear(socket, "message"));
  };
  // Playwright puts a class of its own here where sockets are guarded.
  let Socket = watchedSocket(WebSocket);
  const given = new WeakSet([Socket]);
  Object.defineProperty(window, "WebSocket", {
    configurable: true,
    get: () => Socket,
    set: (Other) => given.add((Socket = given.has(Other) || !Other?.prototype ? Other : watchedSocket(Other)) ?? given),
  });
}
