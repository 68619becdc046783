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
  const split = (list) => list.split(/,(?![^()]*\)|[^[\]]*\])/).map((one) => one.trim());
  const holds = (query) => /[$@#]|\(--|theme\(|screen\(/.test(query) || matchMedia(query).matches;
  const finds = (root, selector) => {
    try {
      return Boolean(root.querySelector(selector.replace(PSEUDO_ELEMENT, ":is(*)")));
    } catch {
      return false;
    }
  };

  const bySize = new Map();
  const read = (root, holder, parents, media) => {
    let rules = [];
    try {
      rules = holder.cssRules ?? [];
    } catch {
      // A sheet from another origin cannot be read.
    }
    if (holder.media?.length) media = [...media, holder.media.mediaText];
    for (const rule of rules) {
      let selectors = parents;
      if (rule.selectorText) {
        selectors = split(rule.selectorText).flatMap((one) => (parents ? parents.map((above) => one.replaceAll("&", above)) : [one])).slice(0, 200);
      }
      for (const selector of (rule.style && selectors) || []) {
        const words = wordsOf(selector);
        if (!bySize.has(words.length)) bySize.set(words.length, []);
        bySize.get(words.length).push({ root, selector, words, media });
      }
      if (rule.styleSheet || rule.cssRules?.length) read(root, rule.styleSheet ?? rule, selectors, media);
    }
  };
  const roots = bd.roots();
  for (const root of roots) for (const sheet of [...root.styleSheets, ...root.adoptedStyleSheets]) read(root, sheet, null, []);

  const ORDER = [null, "loaded", "other-state", "other-media", "applied"];
  return wanted.map(({ selectors, media, removed }) => {
    let best = 0;
    for (const selector of selectors) {
      const words = wordsOf(selector);
      const built = (bySize.get(words.length) ?? []).filter((one) => words.every((word) => one.words.some((other) => sameWord(word, other))));
      const candidates = built.filter((one) => removed || !media.length || one.media.length);
      // What was removed is in no sheet, and would have applied wherever its selector matches.
      if (removed) candidates.push(...roots.map((root) => ({ root, selector, media: [], gone: true })));
      for (const one of candidates) {
        let state = one.gone ? 0 : 1;
        if (finds(one.root, one.selector)) state = [...media, ...one.media].every(holds) ? 4 : 3;
        else if (finds(one.root, one.selector.replace(STATE, ":is(*)"))) state = 2;
        best = Math.max(best, state);
      }
    }
    return ORDER[best];
  });
}
