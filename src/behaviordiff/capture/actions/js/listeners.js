// Makes a function that returns a target's listeners by their type, without those that the capture has added.
//
// jQuery adds one listener of its own and keeps the app's handlers in a table. Those are returned in its place, and a
// handler that was delegated to a selector is returned for the elements that match it.
(() => {
  const tableOf = (node) => {
    const data = Object.keys(node).filter((key) => /^jQuery\d+$/.test(key)).map((key) => node[key]);
    // jQuery 1 keeps only a number with the element.
    return data.find((one) => one?.events) ?? window.jQuery?.cache?.[data[0]];
  };
  const handlersIn = (table) => Object.entries(table?.events ?? {}).flatMap(([type, handlers]) => handlers.map((one) => ({ ...one, type })));
  // jQuery knows more selectors than CSS does. A handler with such a selector stays with the element that it was added to.
  const isDelegated = ({ selector }) => Boolean(selector) && selector.split(",").every((one) => CSS.supports(`selector(${one})`));

  const delegated = new Map();
  const delegatedWithin = (node) => {
    if (!node) return [];
    if (!delegated.has(node)) delegated.set(node, [...handlersIn(tableOf(node)).filter(isDelegated), ...delegatedWithin(node.parentNode)]);
    return delegated.get(node);
  };

  return (target) => {
    const table = tableOf(target);
    const isPages = ({ listener }) => !String(listener.name).startsWith("behaviordiff") && listener !== table?.handle;
    const handlers = [
      ...handlersIn(table).filter((one) => !isDelegated(one)),
      ...delegatedWithin(target.parentNode).filter(({ selector }) => target.matches(selector)),
    ];
    const added = Object.values(getEventListeners(target)).flat().filter(isPages);
    return Object.groupBy([...added, ...handlers.map(({ type, handler }) => ({ type, listener: handler }))], ({ type }) => type);
  };
})()
