// Imports a library's modules, and describes their exports and the members of what those return.
import { readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { types } from 'node:util';
import { isPublic, prototypesOf } from './snapshot.mjs';

const MOST_SOURCE = 20_000;
const { cache: commonJsModules } = createRequire(import.meta.url);
const sourceOf = (value) => Function.prototype.toString.call(value);
const isObject = (value) => typeof value === 'object' && value !== null;
const methodsOf = (value) => [...new Set([value, ...prototypesOf(value)].flatMap((one) => Object.getOwnPropertyNames(one)))];

export class Library {
  failures = {};
  #modules = new Map();
  #classes = new Map();
  #exported = new Map();
  #declared = new WeakMap();

  /** `prepared` is the file in which `prepare.mjs` left each module's bundle and types. */
  static async load({ root, modules, prepared }) {
    const library = new Library();
    const about = JSON.parse(readFileSync(prepared, 'utf8'));
    for (const { name, file } of modules) {
      const { files, error, declarations } = about[name];
      let failure = error;
      for (const each of files) {
        try {
          const namespace = await import(pathToFileURL(each));
          library.#add(name, relative(root, file), commonJsModules[realpathSync(each)]?.exports ?? namespace, declarations);
          break;
        } catch (thrown) {
          failure = error ?? `${relative(root, file)}: ${thrown?.name}: ${thrown?.message ?? thrown}`;
        }
      }
      if (!library.#modules.has(name)) library.failures[name] = failure;
    }
    return library;
  }

  #add(name, file, loaded, declarations) {
    const exports = exportsOf(loaded);
    this.#modules.set(name, { file, exports, declarations });
    for (const [key, { value }] of exports) {
      if (typeof value === 'function' && !this.#exported.has(value)) this.#exported.set(value, key);
      if (typeof value !== 'function' || !isObject(value.prototype) || types.isGeneratorFunction(value) || this.#classes.has(value.prototype)) continue;
      const members = isClass(value, declarations?.[key]) ? declarations?.[key]?.members : undefined;
      this.#classes.set(value.prototype, { name: key === 'default' ? 'Instance' : key, members, names: members && new Set(Object.keys(members)) });
    }
  }

  /** An export, which keeps the object that it came from as its `this`. */
  get(module, name) {
    const { value, holder } = this.#modules.get(module).exports.get(name);
    if (typeof value !== 'function' || !holder) return value;
    return new Proxy(value, {
      apply: (target, _, given) => Reflect.apply(target, holder, given),
      construct: (target, given) => Reflect.construct(target, given),
    });
  }

  exports() {
    const found = new Map();
    for (const [module, { file, exports, declarations }] of this.#modules) {
      const add = (name, value, declared) => {
        const identity = typeof value === 'function' || isObject(value) ? value : `${name} ${String(value)}`;
        if (found.has(identity)) return void found.get(identity).aliases.push([module, name]);
        const ownName = declared?.ownName ?? (typeof value === 'function' && typeof value.name === 'string' ? value.name : '');
        found.set(identity, { ...describe(name, value, declared), module, file, ownName, aliases: [], promised: !declarations || Boolean(declared) });
        return true;
      };
      for (const [name, { value }] of exports) {
        const declared = declarations?.[name];
        const inside = name !== 'default' && (typeof value === 'function' || isObject(value)) && !Array.isArray(value) ? functionsIn(value) : [];
        const hasData = inside.length && !prototypesOf(value).length && Object.keys(value).some((key) => isPublic(key) && !inside.includes(key));
        if ((typeof value === 'function' || !inside.length || hasData) && !add(name, value, declared)) continue;
        for (const key of inside) add(`${name}.${key}`, value[key], declared?.statics?.[key]);
      }
    }
    return [...found.values()];
  }

  exportedAs(value) {
    return this.#exported.get(value);
  }

  nameOf(value) {
    return this.#classes.get(Object.getPrototypeOf(value))?.name ?? '';
  }

  /** The names that the types call public, if there are types. */
  declaredFor(value) {
    return this.#classes.get(Object.getPrototypeOf(value))?.names ?? this.#declared.get(value)?.names;
  }

  /** Ties the types of what an export returns to one such result. */
  adopt(result, [module, name] = []) {
    const members = this.#modules.get(module)?.declarations?.[name]?.members;
    if (members && Object(result) === result) this.#declared.set(result, { members, names: new Set(Object.keys(members)) });
  }

  /** Equal for results that have the same members. Empty if later steps can do nothing with it. */
  shapeOf(value) {
    if (typeof value === 'function') return `${value.name}:${sourceOf(value).length}:${Object.keys(value)}`;
    if (!isObject(value) || value instanceof Error) return '';
    if (prototypesOf(value).length) return this.nameOf(value) || `?${value.constructor?.name}`;
    if (Array.isArray(value) || ArrayBuffer.isView(value)) return '';
    return Object.keys(value).filter((key) => typeof Object.getOwnPropertyDescriptor(value, key).value === 'function').join();
  }

  members(value) {
    const declared = (this.#classes.get(Object.getPrototypeOf(value))?.members) ?? this.#declared.get(value)?.members;
    if (typeof value === 'function') {
      return [describe('__call__', value, declared?.__call__), ...functionsIn(value).map((key) => describe(key, value[key], declared?.[key]))];
    }
    return methodsOf(value).filter((name) => isPublic(name) && (!declared || Object.hasOwn(declared, name))).sort().flatMap((name) => {
      const { get, value: held } = [value, ...prototypesOf(value)].map((one) => Object.getOwnPropertyDescriptor(one, name)).find(Boolean);
      if (get) return [{ name, kind: 'value' }];
      return typeof held === 'function' ? [{ ...describe(name, held, declared?.[name]), kind: 'function' }] : [];
    });
  }
}

/** By name, alike for `module.exports` and for `export`. The functions on a default export count as named ones. */
function exportsOf(outer) {
  const found = new Map();
  const add = (holder, names, keepsThis) => {
    for (const name of names) {
      if (found.has(name) || !(isPublic(name) || /^\$\w*$/.test(name))) continue;
      try {
        found.set(name, { value: holder[name], holder: keepsThis && holder });
      } catch {
        // A getter that throws exports nothing.
      }
    }
  };
  const isCompiled = types.isModuleNamespaceObject(outer) || (isObject(outer) && outer.__esModule);
  if (isCompiled) add(outer, Object.keys(outer).filter((name) => name !== 'default'), false);
  const main = isCompiled ? outer.default : outer;
  if (typeof main === 'function' || (main !== undefined && !(isObject(main) && functionsIn(main).length))) {
    found.set('default', { value: main });
  }
  if (typeof main === 'function' || (isObject(main) && !Array.isArray(main))) {
    add(main, functionsIn(main).filter((name) => name !== 'default'), true);
    if (!found.has('default')) add(main, Object.keys(main), false);
  }
  return found;
}

function functionsIn(holder) {
  const names = typeof holder === 'function' ? Object.getOwnPropertyNames(holder) : methodsOf(holder);
  return names.filter((name) => {
    try {
      return isPublic(name) && typeof holder[name] === 'function';
    } catch {
      return false;
    }
  });
}

function isClass(value, declared) {
  if (declared?.kind) return declared.kind === 'class';
  const source = sourceOf(value);
  const hasMethods = isObject(value.prototype) && Object.getOwnPropertyNames(value.prototype).length > 1;
  return /^class\b/.test(source) || hasMethods || (/^[A-Z]/.test(value.name) && /\bthis\.\w+\s*=[^=]/.test(source));
}

/** Without `signatures`, the parameters are read from `source`. */
function describe(name, value, declared) {
  if (typeof value !== 'function') return { name, kind: 'value' };
  const kind = isClass(value, declared) ? 'class' : 'function';
  const methods = kind === 'class' && !/^class\b/.test(sourceOf(value)) && isObject(value.prototype)
    ? Object.values(Object.getOwnPropertyDescriptors(value.prototype)).map((one) => one.value).filter((one) => typeof one === 'function' && one !== value)
    : [];
  const source = [value, ...methods].map(sourceOf).join(';\n').slice(0, MOST_SOURCE);
  return { name, kind, signatures: declared?.signatures ?? [], source, doc: declared?.doc ?? '' };
}
