// Returns the source of the key listeners on these elements, in which Python looks for the keys to press.
(holders, listenersOf) => {
  const [MAX_LISTENERS, MAX_CHARACTERS] = [8, 3000];
  const listeners = holders.filter(Boolean).flatMap((holder) => {
    const keys = Object.keys(holder);
    const props = holder[keys.find((key) => key.startsWith("__reactProps$"))] ?? {};
    // React listens for everything at its root. Vue keeps the true handler on its own listener.
    const { keydown = [], keyup = [] } = keys.some((key) => key.startsWith("_reactListening")) ? {} : listenersOf(holder);
    return [props.onKeyDown, props.onKeyUp, ...[...keydown, ...keyup].map(({ listener }) => listener.value ?? listener)];
  });
  const sources = listeners.filter((one) => typeof one === "function").map((one) => Function.prototype.toString.call(one));
  return [...new Set(sources)].slice(0, MAX_LISTENERS).map((source) => source.slice(0, MAX_CHARACTERS).toWellFormed());
}
