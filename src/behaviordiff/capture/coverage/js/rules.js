// Says of each source rule which sheets have it, and whether it applies to an element as the page stands.
// Builds minify, scope and rename selectors and seldom map them, so a rule is known by the words in its selector, by
// its conditions and by what it declares.
// The browser's own rule usage would also count the widths that a screenshot passes through.
(wanted) => {
  const SCOPING = /\[(data-v-|data-astro-cid-|_ng)[^\]]*\]|\.(svelte|astro|jsx)-[a-z0-9]{5,}|:{1,2}(is|where|global|local|deep|v-deep)\b/g;
  const PSEUDO_ELEMENT = /::[\w-]+(\([^)]*\))?|:(before|after|first-line|first-letter)\b/g;
  const STATE = /:(hover|focus-visible|focus-within|focus|active|checked|target|open|modal|popover-open|(user-)?invalid)\b|\[(open|aria-|data-state)[^\]]*\]/g;
  const wordsOf = (selector) =>
    selector.replace(/:scope\b/g, " ").replace(SCOPING, " ").replace(/::/g, ":").replace(/\(even\)/g, "(2n)").replace(/\(odd\)/g, "(2n+1)").match(/[.#:]?(\\.|[\w-])+/g) ?? [];
  // A CSS module writes `_name_hash` or `File_name__hash`.
  const sameWord = (own, built) => own === built || (/^[.#]/.test(own) && built[0] === own[0] && `_${built.slice(1)}_`.includes(`_${own.slice(1)}_`) && /_.*_/.test(built));
  const holds = (query) => /[$@#]|\(--|theme\(|screen\(/.test(query) || matchMedia(query).matches;
  const find = (root, selector) => {
    try {
      return [...root.querySelectorAll(selector.replace(PSEUDO_ELEMENT, ":is(*)").replace(/:scope\b|(?<!\\)&/g, ":is(*)"))];
    } catch {
      return [];
    }
  };
  // No style is compared inside an element that is not displayed.
  const isCompared = (element) => element.checkVisibility() || (element.parentElement?.checkVisibility() ?? true);

  const roots = bd.roots();
  const all = roots.flatMap(bd.sheets).map((rule) => ({ ...rule, words: wordsOf(rule.selector) }));
  const bySize = Map.groupBy(all, (rule) => rule.words.length);

  const readersOf = (name) => {
    const names = new Set([name]);
    const readers = [];
    for (const variable of names) {
      const read = new RegExp(`([\\w-]+):[^;]*var\\(${variable}[,)\\s]`, "g");
      for (const one of all) {
        for (const [, property] of (one.text ??= one.style.cssText).matchAll(read)) {
          if (property.startsWith("--")) names.add(property);
          else readers.push(one);
        }
      }
    }
    return readers;
  };
  // A CSS module adds a hash to the name of an animation.
  const usersOf = (name) => {
    const named = new RegExp(`(animation|font|--)[\\w-]*:[^;]*(?<![a-z\\d])${name}(?![a-z\\d])`, "i");
    return all.filter((one) => named.test((one.text ??= one.style.cssText)));
  };

  // A build may spell a value anew, so two values differ only if they are of one sort: a colour, or a number and its unit.
  const scratch = document.createElement("i").style;
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const channelsOf = (colour) => {
    canvas.clearRect(0, 0, 1, 1);
    canvas.fillStyle = colour;
    canvas.fillRect(0, 0, 1, 1);
    return [...canvas.getImageData(0, 0, 1, 1).data];
  };
  const isColour = (value) => /^(rgba?\([\d., ]+\)|[a-z]+)$/.test(value) && !/^(inherit|initial|unset|revert|currentcolor)$/.test(value) && CSS.supports("color", value);
  const differ = (own, built) => {
    if (own === built) return false;
    if (isColour(own) && isColour(built)) return channelsOf(own).some((channel, at) => Math.abs(channel - channelsOf(built)[at]) > 2);
    const [a, b] = [own, built].map((value) => /^(-?[\d.]+)([a-z%]*)$/.exec(value));
    return Boolean(a && b) && a[2] === b[2] && Math.abs(a[1] - b[1]) > 0.001;
  };
  const longhandsOf = ([name, value]) => {
    scratch.cssText = "";
    scratch.setProperty(name, value);
    // The value may be a preprocessor's.
    if (!scratch.length) scratch.setProperty(name, "var(--unknown)");
    return [...scratch].map((one) => [one, scratch.getPropertyValue(one)]);
  };
  const declares = ({ style }, { declarations, followed_by: later }) => {
    const own = new Map(declarations.flatMap(longhandsOf));
    for (const [name] of later.flatMap((one) => longhandsOf([one, "initial"]))) own.delete(name);
    const built = new Set(style);
    // For older browsers, a build writes `margin-inline-start` as `margin-left`.
    const has = (name) => built.has(name) || /\b(inline|block|start|end)\b/.test(name);
    return !own.size || ([...own.keys()].some(has) && ![...own].some(([name, value]) => differ(value, style.getPropertyValue(name))));
  };

  const KINDS = { CSSContainerRule: "@container", CSSScopeRule: "@scope", CSSStartingStyleRule: "@starting-style", CSSSupportsRule: "@supports" };
  const kindsAround = ({ style }) => {
    const kinds = [];
    for (let rule = style.parentRule; rule; rule = rule.parentRule ?? rule.parentStyleSheet?.ownerRule) {
      const kind = rule.supportsText ? "@supports" : KINDS[rule.constructor.name];
      if (kind) kinds.push(kind);
    }
    return kinds;
  };
  const builtFrom = (selector, rule) => {
    const { media, removed, conditions } = rule;
    const words = wordsOf(selector);
    const kinds = conditions.map((one) => one.split(" ")[0]);
    const built = (bySize.get(words.length) ?? [])
      .filter((one) => words.every((word) => one.words.some((other) => sameWord(word, other))))
      .filter((one) => kinds.every((kind) => kindsAround(one).includes(kind)));
    // What was removed is in no sheet, and would have applied wherever its selector matches.
    if (removed) return [...built, ...roots.map((root) => ({ root, selector, media: [], gone: true }))];
    return built.filter((one) => (!media.length || one.media.length) && declares(one, rule));
  };

  // Whether a container's size, a scope and the like let a rule apply is for the browser to say. So the rule gets a
  // property that nothing uses, for a moment, and its elements are asked for that.
  const MARK = "--behaviordiff-applies";
  const isMarked = (elements, selector) => {
    const pseudo = /::?(before|after)$/.exec(selector);
    return elements.some((element) => getComputedStyle(element, pseudo && `::${pseudo[1]}`).getPropertyValue(MARK));
  };
  const conditionsHold = (one, elements, conditions) => {
    const { root, selector, style } = one;
    const sheet = style?.parentRule?.parentStyleSheet;
    if (sheet?.disabled || sheet?.ownerNode?.relList?.contains("alternate")) return false;
    if (!(style ? kindsAround(one) : conditions).length) return true;
    if (style) {
      style.setProperty(MARK, "1");
      const marked = isMarked(elements, selector);
      style.removeProperty(MARK);
      return marked;
    }
    const own = new (root.defaultView ?? root.ownerDocument.defaultView).CSSStyleSheet();
    own.replaceSync(`${[...conditions, selector].join("{")}{${MARK}:1`);
    root.adoptedStyleSheets = [...root.adoptedStyleSheets, own];
    const marked = isMarked(elements, selector);
    root.adoptedStyleSheets = root.adoptedStyleSheets.filter((other) => other !== own);
    return marked;
  };

  const STATES = [null, "loaded", "other-state", "other-condition", "other-media", "applied"];
  const stateOf = (one, rule) => {
    const elements = find(one.root, one.selector).filter(isCompared);
    if (!elements.length) return find(one.root, one.selector.replace(STATE, ":is(*)")).length ? "other-state" : one.gone ? null : "loaded";
    if (![...rule.media, ...one.media].every(holds)) return "other-media";
    return conditionsHold(one, elements, rule.conditions) ? "applied" : "other-condition";
  };
  return wanted.map((rule) => {
    const built = rule.reads ? readersOf(rule.reads) : rule.names ? usersOf(rule.names) : rule.selectors.flatMap((selector) => builtFrom(selector, rule));
    const bySheet = {};
    for (const one of built) {
      const sheet = one.style?.parentRule?.parentStyleSheet?.href ?? "";
      const state = bySheet[sheet] === "applied" ? null : stateOf(one, rule);
      if (STATES.indexOf(state) > STATES.indexOf(bySheet[sheet] ?? null)) bySheet[sheet] = state;
    }
    return bySheet;
  });
}
