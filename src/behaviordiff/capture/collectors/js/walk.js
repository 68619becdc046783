// Notes where the focus is before each press of Tab. Returns how many presses a whole round should take.
() => {
  const LOOKS = ["outline", "box-shadow", "border", "background-color", "background-image", "color", "text-decoration", "opacity", "transform", "filter"];
  const finish = (element) => {
    for (const animation of element.getRootNode().getAnimations()) {
      if (animation.constructor.name === "CSSTransition") animation.finish();
    }
  };
  // Focus is often shown on a wrapper, on a label beside the control, or on a pseudo-element.
  const look = (element) =>
    [[element], [element, "::before"], [element, "::after"], [element.parentElement], [element.firstElementChild], [element.nextElementSibling], [element.nextElementSibling, "::before"]]
      .filter(([one]) => one)
      .map(([one, pseudo]) => {
        const style = getComputedStyle(one, pseudo);
        const unlined = style.outlineStyle === "none" || style.outlineWidth === "0px";
        return LOOKS.map((name) => (name === "outline" && unlined ? "" : style.getPropertyValue(name))).join();
      })
      .join();
  const visible = (element) => {
    element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
    if (!element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return false;
    const root = element.getRootNode();
    const reaches = (box, across) => {
      const hit = root.elementFromPoint(box.x + box.width * across, box.y + box.height / 2);
      return hit && (element.contains(hit) || hit.closest("label")?.control === element);
    };
    return [...element.getClientRects()].some((box) => box.width > 2 && box.height > 2 && [0.5, 0.1, 0.9].some((at) => reaches(box, at)));
  };

  const walk = (bd.walked = { stops: [], end: null });
  const seen = new Set();
  let last = null;
  let repeats = 0;
  let left = false;
  let started = false;
  const note = (event) => {
    if (event.key !== "Tab" || walk.end) return;
    if (!started) return void (started = true);
    const element = bd.focused();
    if (element && element === last?.element) {
      // A date field or a media player has several stops within one element.
      if (++repeats > 12) walk.end = "trapped";
      return;
    }
    if (element ?? last) finish(element ?? last.element);
    if (last) last.stop.indicated = look(last.element) !== last.look;
    last = null;
    repeats = 0;
    if (!element) {
      if (left) walk.end = "left";
      left = true;
    } else if (seen.has(element)) {
      walk.end = left ? "left" : "trapped";
    } else {
      seen.add(element);
      last = { element, look: look(element), stop: { element: bd.indexOf.get(element), visible: visible(element), indicated: true } };
      if (last.stop.element !== undefined) walk.stops.push(last.stop);
    }
  };

  // What the config ignores takes no focus, and hides no control.
  for (const element of bd.ignored) element.inert = true;

  let controls = 0;
  for (const root of bd.roots()) {
    root.defaultView?.addEventListener("keydown", note, true);
    for (const control of root.querySelectorAll("a[href], button, input, select, textarea, summary, [tabindex]")) {
      if (control.tabIndex >= 0 && control.checkVisibility()) controls++;
    }
  }
  // Focusing the body puts the start of the walk at the top, wherever autofocus left it.
  if (bd.focused() && document.body && !document.body.hasAttribute("tabindex")) {
    document.body.tabIndex = -1;
    document.body.focus({ preventScroll: true });
    document.body.removeAttribute("tabindex");
  }
  return controls + 3;
}
