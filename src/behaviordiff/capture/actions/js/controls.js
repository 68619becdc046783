// Lists the controls that a user can reach, through open shadow roots and the app's own frames, and says which are never to be used.
(options, { listenersOf, roleOf, usesOf, findHoverable, pointOn, codeOf, wordsAskedBy, examplesFor, keyListenersOf, findVueOwners, findOpeners, story }) => {
  const { avoid, selector, maxControls, signOut, hover, focus, withCode, selectorByUse } = options;
  const OPENER_PULL = 0.95;
  const MAX_OF_A_SHAPE = 40;
  const SIGN_OUT = new RegExp(signOut);
  // As `plain` in safety/words.py, for whose text the pattern is made.
  const plain = (text) =>
    text
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .replace(/(?<=[a-z])(?=[A-Z0-9])|(?<=[0-9])(?=[A-Za-z])|[^\p{L}\p{N}]+/gu, " ")
      .toLowerCase();
  const FILE = /\.(pdf|zip|gz|tgz|tar|rar|7z|dmg|exe|msi|apk|deb|csv|ics|docx?|xlsx?|pptx?|epub|mp[34]|webm)$/i;
  const frameOf = (element) => element.ownerDocument.defaultView?.frameElement;
  const parentOf = (element) => element.assignedSlot ?? element.parentElement ?? element.getRootNode().host ?? frameOf(element);
  const lineage = (element) => (element ? [element, ...lineage(parentOf(element))] : []);
  const checksum = (text) => {
    let sum = 0;
    for (let at = 0; at < text.length; at++) sum = (Math.imul(sum, 31) + text.charCodeAt(at)) | 0;
    return String(sum);
  };
  const cut = (text, max) => (text.length > max ? text.slice(0, max - 1) + "…" : text).toWellFormed();

  // Whether a control's text, accessible name, attributes or destination speak of signing out. A long text is only prose.
  const signsOut = ({ text = "", name = "", attributes = [], leadsTo }) =>
    [text.length < 40 && text, name.length <= 120 && name, ...attributes, leadsTo].some((one) => one && SIGN_OUT.test(plain(String(one))));
  const namedSignOut = new Set();
  const submits = (element) => /^(button|input)$/.test(element.localName) && /^(submit|image)$/.test(element.type);
  const opensTab = (form, button) => (button?.getAttribute("formtarget") ?? form.getAttribute("target")) === "_blank";

  // Why this element must never be used, or null. `reasonToSkip` also asks the elements above it.
  const reasonAgainst = (element) => {
    const own = element.control ?? element;
    if (avoid.some((one) => element.matches(one) || own.matches(one))) return "avoid";
    const link = element.localName === "a" && URL.parse(element.getAttribute("href") ?? "#", element.baseURI);
    // A file that the page has made sends no request, and only its download shows what is in it.
    const isOwnFile = link?.protocol === "blob:" && element.hasAttribute("download");
    if (link && link.protocol !== "javascript:" && !isOwnFile) {
      if (element.hasAttribute("download") || FILE.test(link.pathname)) return "download";
      if (link.origin !== location.origin) return "elsewhere";
      if (element.getAttribute("target") === "_blank") return "tab";
    }
    if (namedSignOut.has(element)) return "signOut";
    const form = submits(element) && element.form;
    if (form && opensTab(form, element)) return "tab";
    if (!link && !element.matches("button, input[type=submit], input[type=button], [role]") && element.children.length) return null;
    const leadsTo = link ? element.getAttribute("href") : form && (element.getAttribute("formaction") ?? form.getAttribute("action"));
    const attributes = [element.ariaLabel, element.title, element.id, element.value];
    return signsOut({ text: element.textContent.trim(), attributes, leadsTo }) ? "signOut" : null;
  };
  const reasons = new Map();
  const reasonToSkip = (element) => {
    if (!element) return null;
    if (!reasons.has(element)) reasons.set(element, reasonAgainst(element) ?? reasonToSkip(parentOf(element)));
    return reasons.get(element);
  };
  const reasonWithin = (top, element) => (element && element !== top ? (reasonAgainst(element) ?? reasonWithin(top, parentOf(element))) : null);

  // What has a digit in it may have been made up by a build or a counter.
  const isStableName = (name) => /^[A-Za-z][A-Za-z_-]{0,39}$/.test(name);
  const idOrClassOf = (element) => {
    const first = [...element.classList].find(isStableName);
    const id = element.getAttribute("id") ?? "";
    return isStableName(id) ? `#${id}` : first ? `.${first}` : "";
  };
  // A styled switch is a bare label, which only its field's id tells from the next one.
  const markOf = (element) => idOrClassOf(element) || (element.control && !element.textContent.trim() ? idOrClassOf(element.control) : "");
  const shapeOf = (element) =>
    [...[parentOf(element) && parentOf(parentOf(element)), parentOf(element)].filter(Boolean).map((above) => above.localName), element.localName + markOf(element)].join(" ");
  const selectorOf = (element) => {
    const { parentElement: parent, localName: tag } = element;
    const host = element.getRootNode().host;
    if (idOrClassOf(element).startsWith("#")) return (host ? selectorOf(host) + " " : "") + idOrClassOf(element);
    if (tag === "body" || (!parent && !host)) return tag;
    const alike = [...element.parentNode.children].filter((other) => other.localName === tag);
    const step = CSS.escape(tag) + (alike.length > 1 ? `:nth-of-type(${alike.indexOf(element) + 1})` : "");
    return `${selectorOf(parent ?? host)} > ${step}`;
  };
  const framesOf = (element) => (frameOf(element) ? [...framesOf(frameOf(element)), selectorOf(frameOf(element))] : []);

  const rowOf = (element, name) => {
    const textOf = (box) => (box.innerText ?? "").replace(name, "").replace(/\s+/g, " ").trim();
    const row = lineage(element).slice(0, 4).find(textOf);
    return row && row.querySelectorAll("*").length < 30 ? cut(textOf(row), 40) : "";
  };
  const showsIcon = (element, role) => {
    if (role) return role === "button" || role === "link";
    return Math.max(element.clientWidth, element.clientHeight) <= 64 && element.matches("svg, img, i, :has(svg, img, i)");
  };
  const iconCluesOf = (element) =>
    [element, ...element.querySelectorAll("*")]
      .slice(0, 12)
      .flatMap((part) => [...[...part.attributes].map(({ localName, value }) => [localName, value]), ["text", part.matches("title, i, span") ? part.textContent : ""]])
      .filter(([, value]) => value && value.length <= 300)
      .map((clue) => clue.map((text) => text.toWellFormed()));
  const textBeside = (element) => {
    for (const box of lineage(element).slice(0, 8)) {
      for (let other = box.previousElementSibling; other; other = other.previousElementSibling) {
        const line = other.checkVisibility() && other.innerText?.trim().split("\n").at(-1);
        if (line) return cut(line.replace(/\s+/g, " "), 40);
      }
    }
    return "";
  };
  // Enter presses the form's first submit button, wherever that stands. With none, it sends the form itself.
  const senders = new Map();
  const isSafeToSend = (form) => {
    if (!senders.has(form)) {
      senders.set(form, [...form.getRootNode().querySelectorAll("button, input")].find((one) => one.form === form && submits(one)));
    }
    const button = senders.get(form);
    return button ? !reasonToSkip(button) : !opensTab(form) && !signsOut({ leadsTo: form.getAttribute("action") });
  };
  const entryOf = ({ element, hearsLeaving }) => {
    const given = (name) => element.getAttribute(name) ?? "";
    const limit = (length) => (length >= 0 ? length : null);
    // An option is chosen by its label and its place among those with that label, so none may follow a barred one.
    const barredLabels = new Set();
    const choices = [...(element.options ?? [])].filter((option) => {
      const reason = !option.disabled && reasonWithin(element, option);
      if (reason) skipped.push([reason, cut(option.label, 40)]);
      if (option.disabled || reason) barredLabels.add(option.label);
      return !barredLabels.has(option.label);
    });
    const formFields = [...(element.form?.querySelectorAll("input, select, textarea, button") ?? [])];
    // An option with no value, such as "Choose one", leaves the field empty, and is tried last.
    choices.sort((one, other) => !one.value - !other.value);
    return {
      value: (element.options ? element.value && element.selectedOptions[0].label : (element.value ?? element.textContent)).toWellFormed(),
      hint: ["name", "id", "autocomplete", "inputmode"].map(given).join(" ").toWellFormed(),
      min: given("min"),
      max: given("max"),
      step: given("step"),
      minLength: limit(element.minLength),
      maxLength: limit(element.maxLength),
      options: choices.map((option) => option.label.toWellFormed()),
      pattern: given("pattern").slice(0, 300).toWellFormed(),
      examples: examplesFor(element),
      hearsLeaving,
      isOneOfSeveral: formFields.filter((one) => one.matches("select, textarea, input:not([type=hidden])") && !submits(one)).length > 1 && formFields.some(submits),
      asksFor: wordsAskedBy(element),
      takesEnter: element.localName === "input" && (!element.form || isSafeToSend(element.form)),
    };
  };

  const found = [];
  const sorts = new Set();
  const skipped = [];
  const matching = (selectors) => selectors.filter((one) => CSS.supports(`selector(${one})`)).flatMap((one) => [...document.querySelectorAll(one)]);
  const restyled = new Set(matching(hover));
  const hovered = new Set([...findHoverable(document), ...restyled]);
  const focused = new Set(matching(focus).flatMap((element) => [element, ...element.querySelectorAll("*")].find((one) => one.tabIndex >= 0) ?? []));
  const start = (selector && !story(selector) && document.querySelector(selector)) || document.body;
  const tops = [window, document, ...lineage(start).slice(1)];
  const heard = new Set(tops.flatMap((top) => [...usesOf(top, listenersOf, { heard: new Set() }, options).heard]));
  const pending = start ? [[start, { heard }]] : [];
  while (pending.length) {
    const [element, above] = pending.pop();
    const { display, visibility } = getComputedStyle(element);
    if (display === "none" || element.inert) continue;
    const state = usesOf(element, listenersOf, above, options);
    if (element.shadowRoot) for (const inner of findHoverable(element.shadowRoot)) hovered.add(inner);
    const assigned = element.assignedElements?.() ?? [];
    // What a code editor draws its text with takes no input of its own.
    const children = element.matches(selectorByUse.type) ? [] : assigned.length ? assigned : [...(element.shadowRoot ?? element).children];
    for (const child of children.reverse()) pending.push([child, state]);
    const framed = element.localName === "iframe" && element.contentDocument?.body;
    if (framed) pending.push([framed, { heard: new Set() }]);
    if (visibility !== "visible" || !element.checkVisibility()) continue;
    sorts.add([element.localName, ...[...element.classList].filter(isStableName).sort(), element.ariaExpanded, element.ariaSelected].join());
    if (element.localName === "iframe" && !framed) skipped.push(["frame", cut(element.title, 40)]);
    if (hovered.has(element) && !state.uses.includes("hover")) state.uses.push("hover");
    if (focused.has(element)) state.uses.push("focus");
    // A menu item that only wraps a link does what the link does.
    const wrapped = element.role === "menuitem" && element.querySelector("a[href]");
    if (wrapped && wrapped.textContent.trim() === element.textContent.trim()) continue;
    if (state.uses.length || state.guesses.length || state.takesDrop) found.push({ element, ...state, ...roleOf(element) });
  }

  // A box that listens for the controls inside it has their names in its own.
  const clicked = found.filter(({ uses }) => uses.includes("click"));
  for (const { element } of clicked.filter(({ name }) => signsOut({ name }))) {
    if (!clicked.some((other) => other.element !== element && lineage(other.element).includes(element))) namedSignOut.add(element);
  }

  const kindOf = ({ element, role, name }) => `${role || element.localName} ${name}`;
  const alike = Map.groupBy(found, kindOf);
  const vueOwners = withCode && findVueOwners();
  const openers = withCode ? findOpeners(options, hovered) : new Set();
  const guessed = new Map();
  const listed = new Map();
  const controls = [];
  const elements = [];
  const reached = {};
  for (const one of found) {
    const { element, uses, guesses, role, name, takesDrop, keyBox } = one;
    const own = element.control ?? element;
    if (own.matches(":disabled, [aria-disabled=true]")) continue;
    const shape = shapeOf(element);
    if (!uses.length && !takesDrop && guessed.set(shape, (guessed.get(shape) ?? 0) + 1).get(shape) > 2) continue;
    // Where there is no room for all, one long list must not crowd out what follows it.
    const isCrowding = found.length > maxControls && listed.get(shape) >= MAX_OF_A_SHAPE;
    const reason = reasonToSkip(element) ?? (controls.length >= maxControls || isCrowding ? "many" : null);
    if (reason && uses.length) skipped.push([reason, cut(name, 40)]);
    const point = !reason && pointOn(element, parentOf, reasonToSkip);
    if (!reason && uses.length && point !== "away") {
      const { x, y, width, height } = element.getBoundingClientRect();
      const spot = `${role || element.localName} "${cut(name, 60)}" at ${[x, y, width, height].map(Math.round)}`;
      reached[spot] ||= Boolean(point);
    }
    if (!point) continue;
    const same = alike.get(kindOf(one));
    const href = element.localName === "a" ? URL.parse(element.getAttribute("href") ?? "#", element.baseURI) : null;
    const toggled = uses.includes("toggle") ? (own.checked ?? element.ariaChecked === "true") : null;
    const row = !name || same.length > 1 ? rowOf(element, name) : "";
    const isIcon = !name && showsIcon(element, role);
    elements.push(element);
    listed.set(shape, (listed.get(shape) ?? 0) + 1);
    controls.push({
      target: {
        role,
        name: cut(name, 60),
        nth: same.indexOf(one),
        alike: same.length,
        row,
        beside: isIcon && !row ? textBeside(element) : "",
        selector: selectorOf(element),
        shape,
        inputType: /^(input|button)$/.test(element.localName) ? element.type : element.matches(selectorByUse.type) ? "editor" : "",
        frames: framesOf(element),
      },
      uses,
      guesses,
      entry: uses.includes("type") || uses.includes("select") ? entryOf(one) : null,
      checked: toggled,
      href: href ? href.pathname + href.hash : "",
      iconClues: isIcon ? iconCluesOf(element) : null,
      icon: name ? "" : checksum(element.querySelector("svg, img, i")?.outerHTML.replace(/ (id|style)="[^"]*"/g, "") ?? ""),
      query: href?.search ?? "",
      form: own.form ? [...own.ownerDocument.forms].indexOf(own.form) : null,
      isRequired: uses.includes("toggle") && Boolean(own.validity?.valueMissing),
      accept: uses.includes("upload") ? own.accept.toWellFormed() : "",
      takesDrop,
      keyHints: uses.includes("key") ? keyListenersOf([element, keyBox], listenersOf) : [],
      leaves: href?.protocol.startsWith("http") ? href.pathname !== location.pathname || !href.href.includes("#") : false,
      pull: focused.has(element) || restyled.has(element) ? 1 : openers.has(element) ? OPENER_PULL : null,
      ...(withCode && codeOf(element, listenersOf, vueOwners)),
      point: point === "away" ? null : point,
    });
  }
  window[Symbol.for("behaviordiff.controls")] = {
    call: (index, work, argument) => (elements[index]?.isConnected ? work(elements[index], argument) : null),
    // Lists the element that the other side has as this control, and returns its index: -1 if it cannot be used, or null if there is none.
    adopt: ({ selector, shape, name, frames }) => {
      const element = frames.length ? null : document.querySelector(selector);
      if (!element?.checkVisibility({ visibilityProperty: true }) || element.localName !== shape.split(" ").at(-1).split(/[.#]/)[0]) return null;
      if (cut(roleOf(element).name, 60) !== name) return null;
      const isBarred = reasonToSkip(element) || (element.control ?? element).matches(":disabled, [aria-disabled=true]");
      return isBarred || elements.includes(element) || !pointOn(element, parentOf, reasonToSkip) ? -1 : elements.push(element) - 1;
    },
    leaveIfBarred: () => {
      let focused = document.activeElement;
      for (let inner; (inner = (focused?.shadowRoot ?? focused?.contentDocument)?.activeElement); ) focused = inner;
      reasons.clear();
      if (reasonToSkip(focused)) focused.blur();
    },
    locate: (element, scrolls) => {
      reasons.clear();
      if (scrolls) element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      const point = pointOn(element, parentOf, reasonToSkip);
      return point === "away" ? null : point;
    },
  };

  const held = document.getAnimations().filter(({ id, playState }) => id === "behaviordiff-held" && playState === "paused");
  const delays = [...(window.__behaviordiff?.delays() ?? []), ...held.map(({ effect }) => effect.getComputedTiming().endTime)];
  const wholePage = [window, document, document.body].filter(Boolean);
  const keyListeners = keyListenersOf(wholePage, listenersOf);
  const isHeard = (type) => type in listenersOf(window) || (type in listenersOf(document) && !Object.keys(document).some((key) => key.startsWith("_reactListening")));
  const scrolls = document.scrollingElement?.scrollHeight > innerHeight;
  // A shortcut that is shown on a control which is never used would do the same as that control.
  const hinting = [...document.querySelectorAll("kbd, [aria-keyshortcuts], [title*='+'], [aria-label*='+'], [placeholder*='+']")].slice(0, 100);
  const hintOf = (element) =>
    element.localName === "kbd"
      ? [...element.parentElement.children].filter((one) => one.localName === "kbd").map((one) => one.textContent.trim()).join("+")
      : ["aria-keyshortcuts", "title", "aria-label", "placeholder"].map((name) => element.getAttribute(name) ?? "").join(" ");
  const shown = hinting.filter((element) => !reasonToSkip(element)).map((element) => cut(hintOf(element), 100));
  return JSON.stringify({
    path: location.pathname,
    outline: checksum([...sorts].sort().join()),
    digest: checksum(document.documentElement.textContent + controls.map(({ entry, checked }) => `${entry?.value} ${checked}`)),
    controls,
    canGoBack: Boolean(navigation.entries()[navigation.currentEntry?.index - 1]?.url?.startsWith("http")),
    skipped,
    reach: reached,
    delays: delays.filter(Number.isFinite),
    longDelays: (window.__behaviordiff?.delays(true) ?? []).filter(Number.isFinite),
    hears: [keyListeners.length && "keydown", scrolls && isHeard("scroll") && "scroll", isHeard("resize") && "resize"].filter(Boolean),
    keyHints: [...keyListeners, ...new Set(shown)],
  });
}
