// How much a visitor can see on the page, and whether it asks for a password.
({ selector }) => {
  const story = bd.story(selector);
  const content = { whole: !selector && !story, characters: 0, things: 0, password: false };
  const THINGS = /^(img|svg|canvas|video|audio|iframe|embed|object|input|select|textarea|button|hr|progress)$/;
  const pending = story ?? [selector ? document.querySelector(selector) : document.documentElement].filter(Boolean);
  while (pending.length) {
    const element = pending.pop();
    const style = getComputedStyle(element);
    if (style.display === "none" || style.opacity === "0" || element.localName === "noscript") continue;
    const shown = style.visibility === "visible";
    if (shown && (THINGS.test(element.localName) || (style.backgroundImage.includes("url(") && !/^(html|body)$/.test(element.localName)))) content.things++;
    else if (shown && !content.whole && (style.backgroundColor !== "rgba(0, 0, 0, 0)" || style.borderStyle !== "none")) content.things++;
    for (const node of [...element.childNodes, ...(element.shadowRoot?.childNodes ?? [])]) {
      if (node.nodeType === Node.ELEMENT_NODE) pending.push(node);
      else if (node.nodeType === Node.TEXT_NODE && shown) content.characters += node.data.trim().length;
    }
    if (content.characters > 1000) break;
  }
  content.password = bd.roots().some((root) => [...root.querySelectorAll("input[type=password]")].some((field) => field.checkVisibility()));
  content.unmounted = [...document.querySelectorAll("#root, #app, #__next, #__nuxt, #svelte, app-root, main")].some(
    (mount) => !mount.shadowRoot && !mount.querySelector("img, svg, canvas, input, iframe") && mount.textContent.trim().length < 15,
  );
  return content;
}
