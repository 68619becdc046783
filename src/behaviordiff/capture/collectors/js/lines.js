// The lines of text that a visitor can read, apart from those in elements that the user's rules leave out.
({ selector, ignore }) => {
  const lines = (element) => (element?.innerText ?? "").toWellFormed().split("\n").map((line) => line.trim());
  const ignored = new Set(ignore.flatMap((one) => [...document.querySelectorAll(one)]).flatMap(lines));
  return lines(selector && !bd.story(selector) ? document.querySelector(selector) : document.body).filter((line) => line && !ignored.has(line));
}
