// Runs axe in this frame, and names each failing element by its place in the snapshot.
async ({ selector, disabled }) => {
  const { indexOf, ignored } = top.bd;
  const story = window === top && bd.story(selector);
  // A story or a frame is part of a page, so nothing in it needs a landmark around it.
  const off = story || window !== top ? [...disabled, "region"] : disabled;
  const rules = Object.fromEntries(off.map((id) => [id, { enabled: false }]));
  const context = story || (window === top && selector && document.querySelector(selector)) || document;
  // Without `preload: false`, axe would fetch the page's style sheets and media again.
  const options = { iframes: false, elementRef: true, selectors: false, resultTypes: ["violations", "incomplete"], preload: false, rules };
  // A frame is part of a page, so rules about a whole page do not hold for it.
  const { violations, incomplete } = await axe.run(window === top ? context : document.body, options);
  const listed = (results) =>
    results
      .flatMap(({ id, help, nodes }) =>
        nodes.filter(({ element }) => !ignored.has(element)).map(({ impact, element }) => ({ rule: id, help, impact: impact ?? "minor", element: indexOf.get(element) })),
      )
      .filter(({ element }) => element !== undefined);
  return { violations: listed(violations), undecided: listed(incomplete) };
}
