// Thins a flood of console calls, which would swamp the browser's connection, and keeps what is new in it.
({ stackMark, repeats, alike, distinct, ignore }) => {
  const { apply } = Reflect;
  const { create, keys, getOwnPropertyDescriptor } = Object;
  const replace = String.prototype.replace;
  const Failure = Error;
  const native = { ...console };
  const glimpse = (object) => {
    let text = "";
    try {
      const names = keys(object);
      for (let i = 0; i < names.length && i < 5; i++) {
        const { value } = getOwnPropertyDescriptor(object, names[i]);
        text += names[i] + (typeof value === "string" || typeof value === "number" ? value : "");
      }
    } catch {
      // A proxy may refuse.
    }
    return text;
  };
  // The console shows an instance as its class's name, and a minifier picks that anew in each build.
  const hasMinifiedName = (value) => {
    try {
      return typeof value === "object" && !(value instanceof Failure) && /^(?!Map|Set|URL)[\w$]{1,3}$/.test(value.constructor.name);
    } catch {
      return false;
    }
  };
  const patterns = ignore.map((one) => new RegExp(one.split("*").map((part) => part.replace(/[\\^$.+?()[\]{}|]/g, "\\$&").replace(/ /g, " ?")).join(".*"), "s"));
  let ignored = 0;
  for (const method of ["log", "info", "debug", "warn", "error", "trace", "dir", "table"]) {
    const texts = create(null);
    const shapes = create(null);
    let passed = 0;
    let cut = false;
    console[method] = (...args) => {
      let text = "";
      for (let i = 0; i < args.length; i++) {
        const value = args[i];
        if (value instanceof Failure) text += value.message;
        else if (typeof value === "string" || typeof value === "number") text += value;
        else if (value && typeof value === "object") text += glimpse(value);
      }
      if (text && texts[text] >= repeats) return;
      const shape = apply(replace, text, [/\d+/g, "0"]);
      // A flood that the config ignores is no loss.
      if (ignore.length && patterns.some((pattern) => pattern.test(text)) && ignored++ >= alike) return;
      if (passed >= distinct || shapes[shape] >= alike) {
        if (!cut) native.debug(stackMark + "cut " + method);
        cut = true;
        return;
      }
      texts[text] = (texts[text] ?? 0) + 1;
      shapes[shape] = (shapes[shape] ?? 0) + 1;
      passed++;
      for (let i = 0; i < args.length; i++) if (hasMinifiedName(args[i])) args[i] = "[object]";
      // The browser would name this wrapper as the source, so the caller travels with the message.
      if (method === "error" || method === "warn") args[args.length] = stackMark + new Failure().stack;
      apply(native[method], console, args);
    };
  }

  for (const kind of ["alert", "confirm", "prompt"]) {
    const open = window[kind];
    window[kind] = (...args) => {
      console.log(kind + " dialog:", args[0]);
      return apply(open, window, args);
    };
  }
}
