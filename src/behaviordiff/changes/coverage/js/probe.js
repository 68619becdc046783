// A breakpoint's condition. It notes the default values that were used, and watches the entries of a table for a read.
// It is true once the breakpoint has nothing more to tell.
(checks) => {
  const MAX_PASSES = 2000;
  const home = globalThis.top ?? globalThis;
  const key = Symbol.for("behaviordiff.probes");
  if (!home[key]) {
    const fresh = { hits: new Set(), passes: new Map(), read: [] };
    // Gives the hits since the last take, and watches again what was read.
    fresh.take = () => {
      const hits = [...fresh.hits];
      fresh.hits.clear();
      fresh.passes.clear();
      fresh.read.splice(0).forEach((watchAgain) => watchAgain());
      return hits;
    };
    Object.defineProperty(home, key, { value: fresh });
  }
  const state = home[key];

  // An entry is an accessor until its first read. Code that asks how it is defined, or prints it, must not see that.
  const startWatching = () => {
    const describe = Reflect.getOwnPropertyDescriptor;
    const getters = new WeakSet();
    const read = (holder, name) => {
      const getter = describe(holder, name)?.get;
      if (getters.has(getter)) getter();
    };
    const readFirst = (original, self, given) => {
      const [holder, ...names] = given;
      if (state.watched.holders.has(holder)) (names.length ? names : Object.keys(holder)).forEach((name) => read(holder, name));
      return Reflect.apply(original, self, given);
    };
    const unwatched = (original, self, given) => {
      const paused = [...state.watched.entries.values()].filter(({ restore }) => restore());
      try {
        return Reflect.apply(original, self, given);
      } finally {
        paused.forEach(({ watchAgain }) => watchAgain());
      }
    };
    const wrap = (owner, methods, apply) => {
      for (const method of methods) if (owner?.[method]) Reflect.set(owner, method, new Proxy(owner[method], { apply }));
    };
    wrap(Object, ["getOwnPropertyDescriptor", "getOwnPropertyDescriptors"], readFirst);
    wrap(Reflect, ["getOwnPropertyDescriptor"], readFirst);
    // A sealed accessor could never be a plain value again.
    wrap(Object, ["seal"], unwatched);
    wrap(globalThis.console, ["log", "info", "debug", "warn", "error", "trace", "dir", "table", "assert", "group"], unwatched);
    wrap(globalThis.process?.getBuiltinModule?.("node:util"), ["inspect", "format", "formatWithOptions"], unwatched);
    globalThis.process?.getBuiltinModule?.("node:module").syncBuiltinESMExports();
    return { describe, getters, holders: new WeakSet(), entries: new Map() };
  };

  const watch = (id, holder, name) => {
    const { describe, getters, holders, entries } = (state.watched ??= startWatching());
    const plain = describe(holder, name);
    if (!plain?.writable || !plain.configurable) return;
    const restore = () => describe(holder, name)?.get === get && Reflect.defineProperty(holder, name, plain);
    const watchAgain = () => watch(id, holder, name);
    const get = () => {
      state.hits.add(id);
      if (restore()) state.read.push(watchAgain);
      return plain.value;
    };
    function set(value) {
      restore();
      if (!Object.isFrozen(holder)) Reflect.set(holder, name, value, this);
    }
    getters.add(get);
    holders.add(holder);
    entries.set(id, { restore, watchAgain });
    Object.defineProperty(holder, name, { get, set });
  };

  // Inner entries come first, while the way to them has no accessor.
  const open = checks.filter(({ id }) => !state.hits.has(id)).sort((a, b) => (b.keys?.length ?? 0) - (a.keys?.length ?? 0));
  for (const check of open) {
    try {
      if (check.table) watch(check.id, check.keys.slice(0, -1).reduce((outer, name) => outer[name], check.table()), check.keys.at(-1));
      else if (check.used()) state.hits.add(check.id);
    } catch {
      // The name is not in scope here, so nothing is learned.
    }
  }
  // Each pass costs far more than a call, so a function in a hot loop is given up.
  const passes = (state.passes.get(checks[0].id) ?? 0) + 1;
  state.passes.set(checks[0].id, passes);
  return !open.length || passes > MAX_PASSES;
}
