// Notes in `bd.motion` what moves on the page and whether it has scrolled itself, before anything is brought to a stop.
async ({ ignore }) => {
  const [WATCH_MS, FEWEST_FRAMES, MAX_FRAMES, MAX_COURSES] = [300, 4, 30, 200];
  const MOMENTS = [0.1, 0.3, 0.5, 0.7, 0.9];
  const roots = bd.roots();
  const answers = bd.ask("motion", roots);
  const told = (name) => answers.filter(([, answer]) => answer[name]);
  const shows = (element) => element.checkVisibility({ visibilityProperty: true }) && !ignore.some((one) => element.closest(one));

  // By element, the course of each of its animations. That of a script's own loop is not known, and is empty.
  const moving = new Map();
  const add = (element, course) => moving.set(element, (moving.get(element) ?? new Set()).add(course));

  const frame = () => new Promise((resolve) => requestAnimationFrame(resolve));
  const canvases = told("drawn").map(([canvas]) => canvas).filter(shows);
  if (canvases.length || told("drawing").length) {
    const changed = new Map();
    let frames = 0;
    const observer = new MutationObserver((records) => {
      for (const { target } of records) {
        const element = target.localName ? target : target.parentElement;
        if (element) changed.set(element, (changed.get(element) ?? new Set()).add(frames));
      }
    });
    for (const root of roots) observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    // A WebGL canvas can be read only in the frame in which it was drawn.
    await frame();
    const first = canvases.map(bd.pixels);
    const until = performance.now() + WATCH_MS;
    const hasStill = () => canvases.some((canvas) => !moving.has(canvas));
    while (frames < FEWEST_FRAMES || (hasStill() && frames < MAX_FRAMES && performance.now() < until)) {
      await frame();
      frames++;
      if (frames % 2) continue;
      for (const [at, canvas] of canvases.entries()) if (!moving.has(canvas) && bd.pixels(canvas) !== first[at]) add(canvas, "");
    }
    observer.disconnect();
    // One change may be a timer's.
    for (const [element, when] of changed) if (when.size > 1 && shows(element)) add(element, "");
  }

  // A copy is played to a few moments, so a CSS animation equals a script's that does the same. Null if nothing changes.
  const courseOf = (element, { keyframes, timing, pseudo }) => {
    const names = new Set(keyframes.flatMap(Object.keys));
    for (const name of ["offset", "computedOffset", "easing", "composite"]) names.delete(name);
    const copy = new Animation(new KeyframeEffect(element, keyframes, { duration: 1000, easing: timing.easing, direction: timing.direction, pseudoElement: pseudo }));
    const style = getComputedStyle(element, pseudo);
    const moments = MOMENTS.map((moment) => {
      copy.currentTime = moment * 1000;
      return [...names].sort().map((name) => `${name} ${style[name] ?? style.getPropertyValue(name)}`).join(", ");
    });
    copy.cancel();
    const times = Number.isFinite(timing.iterations) ? (timing.iterations === 1 ? "" : ` ${timing.iterations} times`) : " without end";
    const rounded = moments.join(" → ").replace(/-?\d+\.\d+(e-\d+)?/g, (number) => Math.round(number * 100) / 100);
    return new Set(moments).size > 1 ? `for ${timing.duration} ms${times}: ${rounded}` : null;
  };
  // One that has no end counts only while it runs. JSON has made its number of iterations null.
  const effects = told("keyframes").filter(([, { timing }]) => timing.iterations !== null);
  for (const { effect, playState, playbackRate } of roots.flatMap((root) => root.getAnimations())) {
    if (playState !== "running" || !playbackRate || effect.getTiming().iterations !== Infinity) continue;
    effects.push([effect.target, { keyframes: effect.getKeyframes(), timing: effect.getTiming(), pseudo: effect.pseudoElement }]);
  }
  for (const [at, [element, effect]] of effects.filter(([one]) => one && shows(one)).entries()) {
    const course = at < MAX_COURSES ? courseOf(element, effect) : "";
    if (course !== null) add(element, course.toWellFormed());
  }
  bd.motion = { moving, scrolls: told("scrolled").length > 0 };
}
