// Asks the TypeScript compiler for the parameters of a module's exports.
const MAX_DEPTH = 4;
const MAX_FIELDS = 40;
const MAX_CHOICES = 60;
const COLLECTIONS = {
  Array: 'list', ReadonlyArray: 'list', ArrayLike: 'list', Iterable: 'iterable', IterableIterator: 'iterator',
  Iterator: 'iterator', Generator: 'iterator', Set: 'set', ReadonlySet: 'set', Map: 'map', ReadonlyMap: 'map',
  Promise: 'promise', PromiseLike: 'promise',
};
const BUILT_IN = {
  Date: 'datetime', RegExp: 'pattern', Uint8Array: 'bytes', Buffer: 'bytes', URL: 'url', Error: 'error',
  Function: 'callback', Object: 'any', String: 'str', Number: 'number', Boolean: 'bool',
};

/** Returns the declared exports of each module, by name. A module that declares nothing is left out. */
export function readDeclarations(ts, modules) {
  const found = ts.findConfigFile(modules[0].file, ts.sys.fileExists);
  const host = { ...ts.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic() {} };
  const { paths, pathsBasePath, baseUrl } = (found && ts.getParsedCommandLineOfConfigFile(found, {}, host)?.options) || {};
  const program = ts.createProgram(modules.map(({ file }) => file), {
    paths, pathsBasePath, baseUrl, allowJs: true, strictNullChecks: true, jsx: ts.JsxEmit.Preserve, types: [],
    lib: ['lib.es2022.d.ts'], module: ts.ModuleKind.Preserve, target: ts.ScriptTarget.ESNext, allowImportingTsExtensions: true,
  });
  const reader = new DeclarationReader(ts, program);
  return Object.fromEntries(modules.map(({ name, file }) => [name, reader.readModule(name, program.getSourceFile(file))]));
}

class DeclarationReader {
  #classes = new Map();

  constructor(ts, program) {
    Object.assign(this, { ts, program, checker: program.getTypeChecker() });
  }

  readModule(name, file) {
    const { ts, checker } = this;
    const symbol = file && (checker.getSymbolAtLocation(file) ?? file.symbol ?? file.statements.find(ts.isModuleDeclaration)?.symbol);
    if (!symbol) return undefined;
    const resolved = (one) => (one.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(one) : one);
    const exported = new Map(checker.getExportsOfModule(symbol).map((one) => [one.name, resolved(one)]));
    if (symbol.exports?.has('export=')) exported.set('default', resolved(symbol.exports.get('export=')));
    for (const [key, one] of exported) if (one.flags & ts.SymbolFlags.Class) this.#classes.set(one, { module: name, name: key });
    const values = [...exported].filter(([, one]) => one.flags & ts.SymbolFlags.Value);
    const declared = Object.fromEntries(values.map(([key, one]) => [key, this.#readExport(one, true)]));
    return values.length ? { ...declared.default?.statics, ...declared } : undefined;
  }

  #readExport(symbol, withStatics) {
    const { checker } = this;
    const type = checker.getTypeOfSymbol(symbol);
    const constructs = type.getConstructSignatures();
    const [signature] = constructs.length ? constructs : type.getCallSignatures();
    const result = signature && (checker.getAwaitedType(signature.getReturnType()) ?? signature.getReturnType());
    const statics = withStatics && type.flags & this.ts.TypeFlags.Object ? this.#listPublicProperties(type).filter((one) => one.name !== 'prototype') : [];
    const ownName = symbol.valueDeclaration?.name?.text;
    return {
      ...this.#readCallable(symbol, constructs.length ? constructs : type.getCallSignatures()),
      kind: signature && !this.#isInferred(symbol) ? (constructs.length ? 'class' : 'function') : undefined,
      ownName: ownName === 'exports' ? undefined : ownName,
      members: result && !this.#isInferred(symbol) ? this.#readMembers(result) : undefined,
      statics: Object.fromEntries(statics.map((one) => [one.name, this.#readExport(one, false)])),
    };
  }

  /** Whether a symbol comes from plain JavaScript, where the compiler's guess says nothing of what is public. */
  #isInferred(symbol) {
    return /\.[cm]?jsx?$/.test(symbol.declarations?.[0]?.getSourceFile().fileName ?? '');
  }

  #readMembers(type) {
    if (!(type.flags & (this.ts.TypeFlags.Object | this.ts.TypeFlags.Intersection)) || this.#isBuiltIn(type.symbol)) return undefined;
    const members = this.#listPublicProperties(type).map((one) => [one.name, this.#readCallable(one, this.checker.getTypeOfSymbol(one).getNonNullableType().getCallSignatures())]);
    return { ...Object.fromEntries(members), __call__: this.#readCallable(undefined, type.getCallSignatures()) };
  }

  #listPublicProperties(type) {
    const { getCombinedModifierFlags, ModifierFlags } = this.ts;
    return type.getProperties().filter((one) => {
      const hidden = one.valueDeclaration && getCombinedModifierFlags(one.valueDeclaration) & ModifierFlags.NonPublicAccessibilityModifier;
      return !hidden && !/^(#|__[@#])/.test(one.name);
    });
  }

  #readCallable(symbol, signatures) {
    return { doc: this.#readDoc(symbol), signatures: signatures.slice(0, 8).map((one) => this.#readParameters(one, 0)) };
  }

  #readDoc(symbol) {
    const tags = symbol?.getJsDocTags(this.checker).flatMap((tag) => [{ text: '\n' }, ...(tag.text ?? [])]) ?? [];
    return this.ts.displayPartsToString([...(symbol?.getDocumentationComment(this.checker) ?? []), ...tags]).slice(0, 5000);
  }

  #readParameters(signature, depth) {
    return signature.parameters.map((symbol) => {
      const node = symbol.valueDeclaration;
      const isParameter = node && this.ts.isParameter(node);
      const rest = Boolean(node?.dotDotDotToken);
      const isGuess = isParameter && this.#isInferred(symbol) && !this.ts.getJSDocType(node);
      const type = isGuess ? { kind: 'any' } : this.#readType(this.checker.getTypeOfSymbol(symbol), depth);
      return {
        name: symbol.name,
        type: rest ? (type.of?.[0] ?? { kind: 'any' }) : type,
        optional: rest || Boolean(isParameter && (node.initializer || this.checker.isOptionalParameter(node))),
        passed: rest ? 'rest' : 'position',
        default: node?.initializer?.getText().slice(0, 200) ?? '',
        doc: this.#readDoc(symbol),
      };
    });
  }

  #isBuiltIn(symbol) {
    return Boolean(symbol?.declarations?.some((one) => this.program.isSourceFileDefaultLibrary(one.getSourceFile()) && one.name));
  }

  #readType(type, depth) {
    const { checker } = this;
    const Flags = this.ts.TypeFlags;
    const inner = (one) => this.#readType(one, depth + 1);
    const opaque = () => ({ kind: 'opaque', name: checker.typeToString(type).slice(0, 60) });
    // The compiler has not loaded the types of Node and of the browser, so it knows these by name alone.
    if (type.intrinsicName === 'error') return type.aliasSymbol?.name in BUILT_IN ? { kind: BUILT_IN[type.aliasSymbol.name] } : opaque();
    if (type.flags & (Flags.Any | Flags.Unknown)) return { kind: 'any' };
    if (type.flags & Flags.BooleanLiteral) return { kind: 'literal', value: type.intrinsicName === 'true' };
    if (type.flags & (Flags.StringLiteral | Flags.NumberLiteral)) return { kind: 'literal', value: type.value };
    const plain = { Boolean: 'bool', String: 'str', Number: 'number', BigInt: 'bigint', Null: 'none', VoidLike: 'undefined', NonPrimitive: 'record' };
    for (const [flag, kind] of Object.entries(plain)) if (type.flags & Flags[flag]) return { kind };
    if (type.flags & Flags.TemplateLiteral) return { kind: 'template', value: type.texts, of: type.types.map(inner) };
    if (type.isUnion()) return { kind: 'union', of: type.types.slice(0, MAX_CHOICES).map((one) => this.#readType(one, depth)) };
    if (type.flags & Flags.Instantiable) {
      const bound = checker.getBaseConstraintOfType(type);
      return bound && bound !== type ? this.#readType(bound, depth) : { kind: 'any' };
    }
    const branded = type.isIntersection() && type.types.find((one) => !(one.flags & (Flags.Object | Flags.Instantiable)));
    if (branded) return this.#readType(branded, depth);
    if (depth > MAX_DEPTH || !(type.flags & (Flags.Object | Flags.Intersection))) return opaque();
    if (checker.isTupleType(type)) return { kind: 'tuple', of: checker.getTypeArguments(type).map(inner) };
    if (this.#isBuiltIn(type.symbol)) {
      const { name } = type.symbol;
      if (name in COLLECTIONS) return { kind: COLLECTIONS[name], of: checker.getTypeArguments(type).slice(0, name.endsWith('Map') ? 2 : 1).map(inner) };
      if (name in BUILT_IN) return { kind: BUILT_IN[name] };
      if (!name.endsWith('Options')) return opaque();
    }
    const [call] = type.getCallSignatures();
    if (call) return { kind: 'callback', of: [inner(call.getReturnType())] };
    if (type.symbol?.flags & this.ts.SymbolFlags.Class || type.getConstructSignatures().length) {
      const [construct] = this.#classes.has(type.symbol) ? checker.getTypeOfSymbol(type.symbol).getConstructSignatures() : [];
      return construct ? { kind: 'instance', ...this.#classes.get(type.symbol), fields: this.#readParameters(construct, depth + 2) } : opaque();
    }
    const properties = this.#listPublicProperties(type);
    const index = type.getStringIndexType() ?? type.getNumberIndexType();
    if (!properties.length) return { kind: 'record', of: index ? [inner(index)] : [] };
    const isOptional = (one) => Boolean(one.flags & this.ts.SymbolFlags.Optional);
    if (properties.filter((one) => !isOptional(one)).length > MAX_FIELDS) return opaque();
    const fields = properties.sort((a, b) => isOptional(a) - isOptional(b)).slice(0, MAX_FIELDS);
    return { kind: 'object', fields: fields.map((one) => ({ name: one.name, type: inner(checker.getTypeOfSymbol(one)), optional: isOptional(one), doc: this.#readDoc(one) })) };
  }
}
