// Returns the controls whose markup or hover rule says that they open a hidden part of the page with something sought in it.
({ sought, soughtTexts }, hoverable) => {
  const NAMING = ["aria-controls", "popovertarget", "commandfor", "data-target", "data-bs-target", "href"];
  const OPENS_NEXT = "[aria-expanded=false], [aria-haspopup], [data-toggle=dropdown], [data-bs-toggle=dropdown]";
  const isHidden = (element) => element && !element.checkVisibility({ visibilityProperty: true });
  const partsOpenedBy = (control) => {
    if (control.localName === "summary") return [...control.parentElement.children].filter((one) => one !== control);
    const ids = NAMING.map((name) => control.getAttribute(name)?.replace(/^#/, "")).filter(Boolean);
    return [...ids.map((id) => document.getElementById(id)), control.matches(OPENS_NEXT) && control.nextElementSibling];
  };

  const selectors = sought.filter((one) => CSS.supports(`selector(${one})`));
  // A rule for every button, or a text that stands in many places, says nothing of where to go.
  const elements = selectors.map((one) => [...document.querySelectorAll(one)]).filter((all) => all.every(isHidden)).flat();
  const wholeText = soughtTexts.length ? document.documentElement.textContent : "";
  const texts = soughtTexts.filter((text) => wholeText.split(text).length === 2);
  const hasSought = (part) => elements.some((one) => part.contains(one)) || texts.some((text) => part.textContent.includes(text));
  const controls = [...document.querySelectorAll(`summary, ${OPENS_NEXT}, ${NAMING.map((name) => `[${name}]`)}`)];
  const parts = controls.map((control) => [control, partsOpenedBy(control).filter(isHidden)]);
  const openers = parts.filter(([, own]) => own.some(hasSought)).map(([control]) => control);
  // An opener may itself be hidden, as in a menu.
  const leadsThere = (part) => hasSought(part) || openers.some((one) => part.contains(one));
  const menus = [...hoverable].map((box) => [box, [...box.querySelectorAll(":scope > *, :scope > * > *")].filter(isHidden)]);
  return new Set([...parts, ...menus].filter(([, own]) => own.some(leadsThere)).map(([control]) => control));
}
