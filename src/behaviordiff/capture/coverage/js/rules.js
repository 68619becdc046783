// Says of each source rule whether the page has it, and whether it applies to an element as the page stands.
// Builds minify, scope and rename selectors and seldom map them, so a rule is known by the words in its selector.
// The browser's own rule usage would also count the widths that a screenshot passes through.
(wanted) => {
  const SCOPING = /\[(data-v-|data-astro-cid-|_ng)[^\]]*\]|\.(svelte|astro|jsx)-[a-z0-9]{5,}|:{1,2}(is|where|global|local|deep|v-deep)\b/g;
  const PSEUDO_ELEMENT = /::[\w-]+(\([^)]*\))?|:(before|after|first-line|first-letter)\b/g;
  const STATE = /:(hover|focus-visible|focus-within|focus|active|checked|target|open|modal|popover-open|(user-)?invalid)\b|\[(open|aria-|data-state)[^\]]*\]/g;
  const wordsOf = (selector) =>
    selector.replace(SCOPING, " ").replace(/::/g, ":").replace(/\(even\)/g, "(2n)").replace(/\(odd\)/g, "(2n+1)").match(/[.#:]?(\\.|[\w-])+/g) ?? [];
  // A CSS module writes `_name_hash` or `File_name__hash`.
  const sameWord = (own, built) => own === built || (/^[.#]/.test(own) && built[0] === own[0] && `_${built.slice(1)}_`.includes(`_${own.slice(1)}_`) && /_.*_/.test(built));
  const holds = (query) => /[$@#]|\(--|theme\(|screen\(/.test(query) || matchMedia(query).matches;
  const find = (root, selector) => {
    try {
      return [...root.querySelectorAll(selector.replace(PSEUDO_ELEMENT, ":is(*)"))];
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
  const builtFrom = (selector, { media, removed }) => {
    const words = wordsOf(selector);
    const built = (bySize.get(words.length) ?? []).filter((one) => words.every((word) => one.words.some((other) => sameWord(word, other))));
    // What was removed is in no sheet, and would have applied wherever its selector matches.
    if (removed) return [...built, ...roots.map((root) => ({ root, selector, media: [], gone: true }))];
    return built.filter((one) => !media.length || one.media.length);
  };

  const STATES = [null, "loaded", "other-state", "other-media", "applied"];
  const stateOf = ({ root, selector, media, gone }, sourceMedia) => {
    if (find(root, selector).some(isCompared)) return [...sourceMedia, ...media].every(holds) ? 4 : 3;
    return find(root, selector.replace(STATE, ":is(*)")).length ? 2 : gone ? 0 : 1;
  };
  return wanted.map((rule) => {
    const built = rule.reads ? readersOf(rule.reads) : rule.selectors.flatMap((selector) => builtFrom(selector, rule));
    return STATES[built.reduce((best, one) => (best === 4 ? best : Math.max(best, stateOf(one, rule.media))), 0)];
  });
}
