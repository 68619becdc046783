// The page's links within its origin, those in closed menus too, each with its text and its attributes.
() => {
  const links = new Map();
  for (const element of bd.roots().flatMap((root) => [...root.querySelectorAll("a[href], area[href], [hx-get], [data-hx-get]")])) {
    const target = element.getAttribute("hx-get") ?? element.getAttribute("data-hx-get") ?? element.getAttribute("href");
    const url = URL.parse(target, element.baseURI);
    // A script gives such a link its meaning, which is not that of the page's own address.
    if (url?.origin !== location.origin || /^(#(?!!?\/).*)?$/.test(target.trim())) continue;
    const text = (element.textContent.trim() || element.querySelector("[alt]")?.getAttribute("alt") || "").slice(0, 200).toWellFormed();
    const attributes = Object.fromEntries([...element.attributes].map(({ name, value }) => [name, value.slice(0, 200).toWellFormed()]));
    const link = { url: url.href, text, attributes };
    links.set(JSON.stringify(link), link);
  }
  return [...links.values()].slice(0, 3000);
}
