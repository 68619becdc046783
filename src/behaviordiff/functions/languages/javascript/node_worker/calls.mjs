// Turns the terms and steps of docs/workers.md into JavaScript values and calls.
const FROM_ITEMS = {
  list: (items) => items,
  tuple: (items) => items,
  set: (items) => new Set(items),
  frozenset: (items) => new Set(items),
  iterator: (items) => items.values(),
  map: (pairs) => new Map(pairs),
  bytes: ([text]) => Buffer.from(text),
  datetime: ([text]) => new Date(text),
  pattern: ([text]) => new RegExp(text),
  url: ([text]) => new URL(text),
  error: ([text]) => new Error(text),
  promise: ([value]) => Promise.resolve(value),
  none: () => null,
  identity: () => (x) => x,
  truth: () => (x) => Boolean(x),
  length: () => (x) => String(x).length,
  order: () => (a, b) => (a > b) - (a < b),
};

/** Makes the values and calls of one play. */
export class CallMaker {
  /** What earlier steps gave, by label. */
  results = new Map();

  constructor(library, spy) {
    Object.assign(this, { library, spy });
  }

  /** Returns the call, not yet made, and its arguments. Throws if the receiver or an argument is not to be had. */
  prepareCall(step) {
    const receiver = step.receiver && this.#findResult(step.receiver);
    if (step.code) return this.#prepareSource(step);
    const values = step.arguments.map((term) => this.#makeValue(term));
    if (step.kind === 'wait') return [() => new Promise((done) => setTimeout(done, values[0])), values];
    const [holder, member] = step.receiver ? [receiver, step.member] : this.#findExport(step.export);
    const call = () => {
      const found = member && member !== '__call__' ? holder[member] : holder;
      if (step.kind === 'value') return found;
      if (typeof found !== 'function') throw new TypeError(`${step.receiver ? `${step.receiver}.${member}` : step.export[1]} is not a function`);
      return step.kind === 'class' ? new found(...values) : Reflect.apply(found, found === holder ? undefined : holder, values);
    };
    return [call, values];
  }

  /** Does the same for a witness from an older run folder, which holds source text. */
  #prepareSource(step) {
    const scope = { ...Object.fromEntries(this.results), spy: this.spy, __proto__: null };
    const evaluate = (source) => new Function('scope', `with (scope) return (${source});`)(scope);
    for (const [name, place] of Object.entries(step.names)) scope[name] = this.library.findExport(...place);
    const values = step.arguments.map((source, index) => (scope[`_${index}`] = evaluate(source)));
    return [() => evaluate(step.code), values];
  }

  #makeValue({ kind, value, items = [] }) {
    switch (kind) {
      case 'int': case 'float': return Number(value);
      case 'bigint': return BigInt(items[0].value);
      case 'earlier': return this.#findResult(value);
      case 'constant': return () => this.#makeValue(items[0]);
    }
    const values = items.map((item) => this.#makeValue(item));
    if (kind === 'object') return Object.fromEntries(items.map(({ name = '' }, index) => [name, values[index]]));
    if (kind === 'callback') return this.spy(values[0]);
    if (kind === 'member' || kind === 'instance') {
      const [holder, member] = this.#findExport(value);
      const found = member ? holder[member] : holder;
      return kind === 'instance' ? new found(...values) : found;
    }
    if (kind in FROM_ITEMS) return FROM_ITEMS[kind](values);
    // A kind that only another language has, such as a path, stands for what it holds.
    return values.length ? values[0] : value;
  }

  /** Returns an export, and the member of it that a name with a dot goes on to. */
  #findExport([module, name]) {
    const [first, member] = name.split('.');
    return [this.library.findExport(module, first), member];
  }

  #findResult(label) {
    if (!this.results.has(label)) throw new ReferenceError(label);
    return this.results.get(label);
  }
}
