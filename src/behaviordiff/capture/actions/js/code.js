// Returns how the source of a control's listeners and components begins, so that they can be found in a build.
(element, listenersOf, vueOwners) => {
  const start = (code) => Function.prototype.toString.call(code).slice(0, 100).toWellFormed();
  const own = (holder, prefix) => holder[Object.keys(holder).find((key) => key.startsWith(prefix))];
  const listeners = [];
  for (const holder of [element, element.form].filter(Boolean)) {
    const props = Object.entries(own(holder, "__reactProps$") ?? {}).filter(([name]) => name.startsWith("on"));
    // Vue keeps the true handler on its own listener.
    const added = Object.values(listenersOf(holder)).flat().map(({ listener }) => listener.value ?? listener);
    listeners.push(...props.map(([, handler]) => handler), ...added);
  }
  const owners = [];
  for (let fiber = own(element, "__reactFiber$"); fiber && owners.length < 25; fiber = fiber.return) {
    const component = fiber.type?.render ?? fiber.type;
    if (typeof component === "function") owners.push(component);
  }
  for (const { type, vnode, subTree } of vueOwners.get(element) ?? []) {
    owners.push(...[type.setup ?? type.render ?? type].filter((one) => typeof one === "function"));
    // A component that is nothing but this control, or a small box around it, is handed the control's true handler.
    if (subTree.el === element || subTree.el === element.parentNode) listeners.push(...Object.values(vnode.props ?? {}));
  }
  return { listeners: listeners.filter((one) => typeof one === "function").slice(0, 12).map(start), owners: owners.map(start) };
}
