// Returns the controls whose markup says that they open a hidden part of the page with something sought in it.
({ sought, soughtTexts }) => {
  const NAMING = ["aria-controls", "popovertarget", "commandfor", "data-target", "data-bs-target", "href"];
  const OPENS_NEXT = "[aria-expanded=false], [aria-haspopup], [data-toggle=dropdown], [data-bs-toggle=dropdown]";
  const isHidden = (element) => element && !element.checkVisibility({ visibilityProperty: true });
  const partsOpenedBy = (control) => {
    if (control.localName === "summary") return [...control.parentElement.children].filter((one) => one !== control);
    const ids = NAMING.map((name) => control.getAttribute(name)?.replace(/^#/, "")).filter(Boolean);
    return [...ids.map((id) => document.getElementById(id)), control.matches(OPENS_NEXT) && control.nextElementSibling];
  };

  const selectors = sought.filter((one) => CSS.supports(`selector(${one})`));
  // A rule for every link or button says nothing of where to go.
  const elements = selectors.map((one) => [...document.querySelectorAll(one)]).filter((all) => all.every(isHidden)).flat();
  const hasSought = (part) => elements.some((one) => part.contains(one)) || soughtTexts.some((text) => part.textContent.includes(text));
  const controls = [...document.querySelectorAll(`summary, ${OPENS_NEXT}, ${NAMING.map((name) => `[${name}]`)}`)];
  const parts = controls.map((control) => [control, partsOpenedBy(control).filter(isHidden)]);
  const openers = parts.filter(([, own]) => own.some(hasSought)).map(([control]) => control);
  // An opener may itself be hidden, as in a menu.
  const outer = parts.filter(([, own]) => own.some((part) => openers.some((one) => part.contains(one))));
  return new Set([...openers, ...outer.map(([control]) => control)]);
}
