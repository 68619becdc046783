// Where the page's links lead, those in closed menus too.
() => {
  const links = bd.roots().flatMap((root) => [...root.querySelectorAll("a[href]:not([download])")]);
  const urls = links.map((link) => URL.parse(link.getAttribute("href"), link.baseURI));
  return [...new Set(urls.filter((url) => url?.origin === location.origin).map((url) => url.href))].slice(0, 1000);
}
