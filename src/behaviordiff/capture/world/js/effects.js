// Tells of what the page asks the browser to do outside the document, such as to print or to fill the clipboard.
({ mark, mostEffects, mostCharacters }) => {
  const { debug } = console;
  const { stringify } = JSON;
  const { apply, construct } = Reflect;
  const later = setTimeout.bind(window);

  const checksum = (codes) => codes.reduce((sum, code) => Math.imul(sum ^ code, 16777619), 0) >>> 0;
  const shortened = (text) =>
    text.length > mostCharacters ? `${text.slice(0, mostCharacters)}… (checksum ${checksum(new TextEncoder().encode(text))})` : text;
  let told = 0;
  const tell = (kind, content = "") => {
    if (told++ < mostEffects) debug(mark + stringify([kind, shortened(String(content)).toWellFormed()]));
    else if (told === mostEffects + 1) debug(mark + stringify(["cut", ""]));
  };
  const before = (owner, name, then) => {
    if (typeof owner?.[name] !== "function") return;
    owner[name] = new Proxy(owner[name], {
      apply(target, self, args) {
        try {
          apply(then, self, args);
        } catch {
          // The page's own call says what is wrong with it.
        }
        return apply(target, self, args);
      },
    });
  };
  const fields = (given) => stringify(given ?? {}, (_, value) => (value instanceof File ? `${value.name} (${value.size} bytes)` : value));
  const inOrder = (given) => fields(Object.fromEntries(Object.entries(given ?? {}).sort()));
  const notice = (title, options) => `${title} ${inOrder(options)}`;

  // What holds the method, its name, what a report calls it, and what is compared besides that it was called.
  const CALLS = [
    [window, "print", "call to print"],
    [window, "close", "call to close the window"],
    [window, "showSaveFilePicker", "offer to save a file", (options) => options?.suggestedName],
    [Navigator.prototype, "share", "shared content", inOrder],
    [Navigator.prototype, "vibrate", "vibration", String],
    [Navigator.prototype, "setAppBadge", "app badge", String],
    [Navigator.prototype, "registerProtocolHandler", "protocol handler", (scheme, url) => `${scheme} ${url}`],
    [Element.prototype, "requestFullscreen", "request for full screen"],
    [Element.prototype, "requestPointerLock", "request to lock the pointer"],
    [HTMLMediaElement.prototype, "play", "call to play sound or video"],
    [HTMLVideoElement.prototype, "requestPictureInPicture", "request for picture-in-picture"],
    [window.Clipboard?.prototype, "writeText", "clipboard text", String],
    [window.Notification, "requestPermission", "request to show notifications"],
    [window.ServiceWorkerRegistration?.prototype, "showNotification", "notification", notice],
    [window.PushManager?.prototype, "subscribe", "push subscription"],
    [window.SpeechSynthesis?.prototype, "speak", "spoken text", (utterance) => utterance.text],
    [window.Geolocation?.prototype, "getCurrentPosition", "request for the location"],
    [window.Geolocation?.prototype, "watchPosition", "request for the location"],
    [window.MediaDevices?.prototype, "getUserMedia", "request for the camera or microphone", inOrder],
    [window.MediaDevices?.prototype, "getDisplayMedia", "request to share the screen"],
    [window.WakeLock?.prototype, "request", "request to keep the screen on"],
    [window.CredentialsContainer?.prototype, "store", "offer to save a sign-in"],
    [window.PaymentRequest?.prototype, "show", "payment sheet"],
  ];
  for (const [owner, name, kind, content] of CALLS) before(owner, name, (...args) => tell(kind, content?.(...args)));
  // A script may open the picker of a field that is in no document, whose click no listener of ours hears.
  const picks = (field) => field?.localName === "input" && field.type === "file" && tell("file picker", field.accept);
  before(HTMLElement.prototype, "click", function () {
    if (!this.isConnected) picks(this);
  });
  before(HTMLInputElement.prototype, "showPicker", function () {
    picks(this);
  });
  // Listeners that are named like this are not taken for the page's own when its controls are listed.
  const behaviordiffPicks = (event) => picks(event.composedPath()[0]);
  addEventListener("click", behaviordiffPicks, true);

  if (window.Notification) {
    window.Notification = new Proxy(Notification, {
      construct(target, args, derived) {
        const notification = construct(target, args, derived);
        tell("notification", notice(args[0], { ...args[1], data: undefined }));
        return notification;
      },
    });
  }

  // The three ways to copy are told alike, so that a move from one to another is no change.
  const clipboard = (type) => (/^text(\/plain)?$/i.test(type) ? "clipboard text" : `clipboard ${type}`);
  const contentOf = async (blob) =>
    blob.type.startsWith("text/") ? blob.text() : `${blob.size} bytes, checksum ${checksum(new Uint8Array(await blob.arrayBuffer()))}`;
  before(window.Clipboard?.prototype, "write", (items) => {
    for (const item of items) {
      for (const type of item.types) item.getType(type).then(contentOf).then((content) => tell(clipboard(type), content), () => {});
    }
  });
  const given = new WeakMap();
  before(DataTransfer.prototype, "setData", function (type, data) {
    given.get(this)?.set(clipboard(type), data);
  });
  const copy = (event) => {
    if (!event.isTrusted) return;
    const [selected, own] = [String(getSelection()), new Map()];
    given.set(event.clipboardData, own);
    later(() => {
      if (event.defaultPrevented) for (const [kind, data] of own) tell(kind, data);
      else if (selected) tell("clipboard text", selected);
    });
  };
  for (const type of ["copy", "cut"]) addEventListener(type, copy, true);

  const send = window.fetch.bind(window);
  window.navigation?.addEventListener("navigate", (event) => {
    const { downloadRequest, destination: { url } } = event;
    // A busy browser may start a download after its tab has closed, when nothing intercepts it. A page that was only
    // loaded closes soon, so a download that it starts as it loads is made as a plain request, which ends with the tab.
    if (downloadRequest !== null && url.startsWith("http") && document.readyState !== "complete") {
      event.preventDefault();
      return void send(url, { mode: "no-cors", credentials: "include" }).catch(() => {});
    }
    if (downloadRequest !== null) tell("download");
    else if (!/^(https?|about|blob|data|javascript):/.test(url)) tell("address for another app", url);
  });

  // Told once for all that one task attaches.
  let closedRoots = 0;
  before(Element.prototype, "attachShadow", (options) => {
    if (options.mode === "closed" && !closedRoots++) {
      queueMicrotask(() => {
        closedRoots = 0;
        debug(mark + stringify(["closed root", ""]));
      });
    }
  });
}
