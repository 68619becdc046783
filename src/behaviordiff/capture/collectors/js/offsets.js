// The page, and each panel that is not at its start, with how far it is scrolled and how much there is to scroll.
() => {
  const page = document.scrollingElement ?? document.documentElement;
  const panels = bd.roots().flatMap((root) => [...root.querySelectorAll("*")]).filter((one) => one !== page && (one.scrollTop || one.scrollLeft));
  return [page, ...panels].map((one) => [one, { left: Math.round(one.scrollLeft), top: Math.round(one.scrollTop), extent: [one.scrollWidth, one.scrollHeight] }]);
}
