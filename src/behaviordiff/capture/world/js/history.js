// Remembers what the page did that leaves no mark on the DOM, and answers driver/js/ask.js.
//
// Our collectors run in another world, which shares no object with this one. So each answer is an event on the element
// that it is about.
() => {
  const { apply } = Reflect;
  const { stringify } = JSON;
  const { addEventListener: listen, dispatchEvent: dispatch } = EventTarget.prototype;
  const Answer = CustomEvent;
  const MAX_ANIMATIONS = 1000;
  const after = (owner, names, then) => {
    for (const name of names.filter((one) => owner?.[one])) {
      owner[name] = new Proxy(owner[name], {
        apply(target, self, args) {
          const result = apply(target, self, args);
          then(self, result);
          return result;
        },
      });
    }
  };

  const editedSheets = new Set();
  const edited = (sheet) => editedSheets.add(sheet?.ownerNode);
  after(CSSStyleSheet.prototype, ["insertRule", "addRule", "deleteRule", "removeRule"], edited);
  after(CSSGroupingRule.prototype, ["insertRule", "deleteRule"], (rule) => edited(rule.parentStyleSheet));

  const effects = new Set();
  const played = (animation) => effects.size < MAX_ANIMATIONS && effects.add(animation.effect);
  const started = ({ target }) => target.getAnimations({ subtree: true }).filter((one) => one.animationName).forEach(played);
  after(Element.prototype, ["animate"], (_, animation) => played(animation));
  after(Animation.prototype, ["play"], played);
  addEventListener("animationstart", started, true);
  after(Element.prototype, ["attachShadow"], (_, root) => apply(listen, root, ["animationstart", started, true]));

  const canvases = new Set();
  const drawn = ({ canvas }) => canvases.add(canvas);
  after(CanvasRenderingContext2D.prototype, ["clearRect", "fillRect", "fill", "stroke", "fillText", "drawImage", "putImageData"], drawn);
  for (const context of [window.WebGLRenderingContext, window.WebGL2RenderingContext]) after(context?.prototype, ["clear", "drawArrays", "drawElements"], drawn);
  after(ImageBitmapRenderingContext.prototype, ["transferFromImageBitmap"], drawn);
  const handedOver = new Set();
  after(HTMLCanvasElement.prototype, ["transferControlToOffscreen"], (canvas) => handedOver.add(canvas));

  let scrolled = false;
  const scrolls = () => (scrolled = true);
  after(window, ["scroll", "scrollTo", "scrollBy"], scrolls);
  after(Element.prototype, ["scroll", "scrollTo", "scrollBy", "scrollIntoView", "scrollIntoViewIfNeeded"], scrolls);
  after(HTMLElement.prototype, ["focus"], scrolls);
  for (const name of ["scrollTop", "scrollLeft"]) {
    const property = Object.getOwnPropertyDescriptor(Element.prototype, name);
    after(property, ["set"], scrolls);
    Object.defineProperty(Element.prototype, name, property);
  }

  let storing = 0;
  const until = (target, types) => {
    let over = false;
    storing++;
    const end = () => {
      if (!over) storing--;
      over = true;
    };
    for (const type of types) apply(listen, target, [type, end]);
  };
  after(IDBFactory.prototype, ["open", "deleteDatabase"], (_, request) => until(request, ["success", "error", "blocked"]));
  after(IDBDatabase.prototype, ["transaction"], (_, transaction) => until(transaction, ["complete", "abort"]));

  const answer = (node, value) => node?.isConnected && apply(dispatch, node, [new Answer("behaviordiff-answer", { detail: stringify(value) })]);
  const QUESTIONS = {
    storing: () => answer(document, storing),
    editedSheets: () => editedSheets.forEach((node) => answer(node, true)),
    // What has happened since this was last asked.
    motion() {
      const { looping, animating } = window.__behaviordiff.state();
      answer(document, { scrolled, drawing: looping || animating });
      for (const canvas of new Set([...canvases, ...handedOver])) answer(canvas, { drawn: true });
      for (const effect of effects) {
        if (effect) answer(effect.target, { keyframes: effect.getKeyframes(), timing: effect.getTiming(), pseudo: effect.pseudoElement });
      }
      scrolled = false;
      canvases.clear();
      effects.clear();
    },
  };
  addEventListener("behaviordiff-ask", ({ detail }) => {
    try {
      QUESTIONS[detail]();
    } catch {
      // An error here would pass for the page's own.
    }
  });
}
