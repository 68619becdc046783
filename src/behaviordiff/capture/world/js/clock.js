// Shifts the clock by a fixed amount. It keeps ticking, because a frozen one stops debounced functions.
({ offsetMs }) => {
  const Real = Date;
  const realNow = Real.now;
  const { apply, construct } = Reflect;
  const now = () => realNow() + offsetMs;
  Object.defineProperty(globalThis, Symbol.for("behaviordiff.moveClock"), { value: (ms) => (offsetMs += ms) });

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
