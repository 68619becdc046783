// The elements that hold a Storybook story: its root, and what it draws beside that. Null for any other page.
(selector) => {
  const FURNITURE = ".sb-wrapper, [id^=storybook-], head, body, script";
  const root = document.getElementById("storybook-root");
  // A page of docs hides the root.
  if (!root || root.hidden) return null;
  if (selector ? document.querySelector(selector) !== root : !/\/iframe(\.html)?$/.test(location.pathname)) return null;
  return [...document.body.children, ...document.documentElement.children].filter((element) => element === root || !element.matches(FURNITURE));
}
