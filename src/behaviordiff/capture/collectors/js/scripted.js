// Whether a script writes this page's rules. Its changed lines can then restyle an element and leave the DOM as it was.
() => {
  const roots = bd.roots();
  if (bd.ask("editedSheets", roots).length || roots.some((root) => root.adoptedStyleSheets.length)) return true;
  const inline = roots.flatMap((root) => [...root.querySelectorAll("style")]).map((style) => style.textContent).join("");
  bd.firstInlineStyles ??= inline;
  return inline !== bd.firstInlineStyles;
}
