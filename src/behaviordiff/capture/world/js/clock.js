// Shifts the clock by a fixed amount, and lets it be moved on. It keeps ticking, because a frozen one stops debounced functions.
({ offsetMs }) => {
  const Real = Date;
  const realNow = Real.now;
  const { apply, construct } = Reflect;
  let movedMs = 0;
  let inheritedMs = 0;
  const now = () => realNow() + offsetMs + inheritedMs + movedMs;
  const MOVE = Symbol.for("behaviordiff.moveClock");
  Object.defineProperty(globalThis, MOVE, { value: (ms) => inheritedMs + (movedMs += ms) });

  // The clock must not go back in the next document. As in random.js, the page never sees what is stored for that.
  try {
    if (window !== top) inheritedMs = top[MOVE](0);
    else if (location.protocol.startsWith("http")) {
      const [storage, key] = [sessionStorage, "behaviordiff.movedMs"];
      inheritedMs = Number(storage.getItem(key));
      storage.removeItem(key);
      addEventListener("pagehide", () => storage.setItem(key, inheritedMs + movedMs));
    }
  } catch {
    // A sandboxed document has no storage, and a frame from another origin cannot ask its page.
  }

  // Pages compare these three with each other. Vue 2, for one, drops an event that seems older than its listener.
  const moved = (read) => new Proxy(read, { apply: (...call) => apply(...call) + movedMs });
  Performance.prototype.now = moved(Performance.prototype.now);
  Object.defineProperty(Event.prototype, "timeStamp", { get: moved(Object.getOwnPropertyDescriptor(Event.prototype, "timeStamp").get) });
  const { requestAnimationFrame } = globalThis;
  globalThis.requestAnimationFrame = (callback) => requestAnimationFrame((time) => callback(time + movedMs));

  Real.now = now;
  globalThis.Date = Real.prototype.constructor = new Proxy(Real, {
    construct: (target, args, derived) => construct(target, args.length ? args : [now()], derived),
    apply: () => new Real(now()).toString(),
  });

  if (globalThis.Temporal) {
    const { Now, Instant } = Temporal;
    Now.instant = () => Instant.fromEpochMilliseconds(now());
    Now.zonedDateTimeISO = (zone = Now.timeZoneId()) => Now.instant().toZonedDateTimeISO(zone);
    for (const part of ["DateTime", "Date", "Time"]) Now[`plain${part}ISO`] = (zone) => Now.zonedDateTimeISO(zone)[`toPlain${part}`]();
  }

  const formats = Intl.DateTimeFormat.prototype;
  const format = Object.getOwnPropertyDescriptor(formats, "format").get;
  const formatToParts = formats.formatToParts;
  Object.defineProperty(formats, "format", {
    get() {
      const bound = apply(format, this, []);
      return (date = now()) => bound(date);
    },
  });
  formats.formatToParts = function (date = now()) {
    return apply(formatToParts, this, [date]);
  };
}
