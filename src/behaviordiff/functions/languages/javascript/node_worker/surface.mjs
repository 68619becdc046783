// Imports a library's modules, and describes their exports and the members of what those return.
import { readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { types } from 'node:util';
import { isPublic, listOwnPrototypes } from './snapshot.mjs';

const MAX_SOURCE = 20_000;
const { cache: commonJsModules } = createRequire(import.meta.url);
const readSource = (value) => Function.prototype.toString.call(value);
const isObject = (value) => typeof value === 'object' && value !== null;
const listPropertyNames = (value) => [...new Set([value, ...listOwnPrototypes(value)].flatMap((one) => Object.getOwnPropertyNames(one)))];

export class LoadedModules {
  failures = {};
  #modules = new Map();
  #classes = new Map();
  #exported = new Map();
  #declared = new WeakMap();

  /** Imports the modules. `prepared` is the file in which `prepare.mjs` left their bundles and types. */
  static async load({ modules, prepared }) {
    const library = new LoadedModules();
    const about = JSON.parse(readFileSync(prepared, 'utf8'));
    for (const name of modules) {
      const { path, files, error, declarations } = about[name];
      let failure = error;
      for (const each of files) {
        try {
          const namespace = await import(pathToFileURL(each));
          library.#addModule(name, commonJsModules[realpathSync(each)]?.exports ?? namespace, declarations);
          break;
        } catch (thrown) {
          failure = error ?? `${path}: ${thrown?.name}: ${thrown?.message ?? thrown}`;
        }
      }
      if (!library.#modules.has(name)) library.failures[name] = failure;
    }
    return library;
  }

  #addModule(name, loaded, declarations) {
    const exports = listExports(loaded);
    this.#modules.set(name, { exports, declarations });
    for (const [key, { value }] of exports) {
      if (typeof value === 'function' && !this.#exported.has(value)) this.#exported.set(value, key);
      if (typeof value !== 'function' || !isObject(value.prototype) || types.isGeneratorFunction(value) || this.#classes.has(value.prototype)) continue;
      const members = isClass(value, declarations?.[key]) ? declarations?.[key]?.members : undefined;
      this.#classes.set(value.prototype, { name: key === 'default' ? 'Instance' : key, members, names: members && new Set(Object.keys(members)) });
    }
  }

  /** Returns an export. A function keeps the object that it came from as its `this`. */
  findExport(module, name) {
    const { value, holder } = this.#modules.get(module).exports.get(name);
    if (typeof value !== 'function' || !holder) return value;
    return new Proxy(value, {
      apply: (target, _, given) => Reflect.apply(target, holder, given),
      construct: (target, given) => Reflect.construct(target, given),
    });
  }

  describeExports() {
    const found = new Map();
    for (const [module, { exports, declarations }] of this.#modules) {
      const add = (name, value, declared) => {
        const identity = typeof value === 'function' || isObject(value) ? value : `${name} ${String(value)}`;
        if (found.has(identity)) return void found.get(identity).aliases.push([module, name]);
        const ownName = declared?.ownName ?? (typeof value === 'function' && typeof value.name === 'string' ? value.name : '');
        found.set(identity, { ...describeMember(name, value, declared), module, ownName, aliases: [], promised: !declarations || Boolean(declared) });
        return true;
      };
      for (const [name, { value }] of exports) {
        const declared = declarations?.[name];
        const inside = name !== 'default' && (typeof value === 'function' || isObject(value)) && !Array.isArray(value) ? listFunctions(value) : [];
        const hasData = inside.length && !listOwnPrototypes(value).length && Object.keys(value).some((key) => isPublic(key) && !inside.includes(key));
        if ((typeof value === 'function' || !inside.length || hasData) && !add(name, value, declared)) continue;
        for (const key of inside) add(`${name}.${key}`, value[key], declared?.statics?.[key]);
      }
    }
    return [...found.values()];
  }

  findExportName(value) {
    return this.#exported.get(value);
  }

  findClassName(value) {
    return this.#classes.get(Object.getPrototypeOf(value))?.name ?? '';
  }

  /** Returns the names that the types call public, if there are types. */
  findDeclaredNames(value) {
    return this.#classes.get(Object.getPrototypeOf(value))?.names ?? this.#declared.get(value)?.names;
  }

  /** Ties the types of what an export returns to one such result. */
  attachDeclaredMembers(result, [module, name = ''] = []) {
    const members = this.#modules.get(module)?.declarations?.[name.split('.')[0]]?.members;
    if (members && Object(result) === result) this.#declared.set(result, { members, names: new Set(Object.keys(members)) });
  }

  /** Returns a name that results with the same members share. It is empty if no later step can use the value. */
  nameShape(value) {
    if (typeof value === 'function') return `${value.name}:${readSource(value).length}:${Object.keys(value)}`;
    if (!isObject(value) || value instanceof Error) return '';
    if (listOwnPrototypes(value).length) return this.findClassName(value) || `?${value.constructor?.name}`;
    if (Array.isArray(value) || ArrayBuffer.isView(value)) return '';
    return Object.keys(value).filter((key) => typeof Object.getOwnPropertyDescriptor(value, key).value === 'function').join();
  }

  describeMembers(value) {
    const declared = (this.#classes.get(Object.getPrototypeOf(value))?.members) ?? this.#declared.get(value)?.members;
    if (typeof value === 'function') {
      return [describeMember('__call__', value, declared?.__call__), ...listFunctions(value).map((key) => describeMember(key, value[key], declared?.[key]))];
    }
    return listPropertyNames(value).filter((name) => isPublic(name) && (!declared || Object.hasOwn(declared, name))).sort().flatMap((name) => {
      const { get, value: held } = [value, ...listOwnPrototypes(value)].map((one) => Object.getOwnPropertyDescriptor(one, name)).find(Boolean);
      if (get) return [{ name, kind: 'value' }];
      return typeof held === 'function' ? [{ ...describeMember(name, held, declared?.[name]), kind: 'function' }] : [];
    });
  }
}

/** Returns a module's exports by name, alike for `module.exports` and for `export`. The functions on a default export count as named ones. */
function listExports(outer) {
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
  if (typeof main === 'function' || (main !== undefined && !(isObject(main) && listFunctions(main).length))) {
    found.set('default', { value: main });
  }
  if (typeof main === 'function' || (isObject(main) && !Array.isArray(main))) {
    add(main, listFunctions(main).filter((name) => name !== 'default'), true);
    if (!found.has('default')) add(main, Object.keys(main), false);
  }
  return found;
}

function listFunctions(holder) {
  const names = typeof holder === 'function' ? Object.getOwnPropertyNames(holder) : listPropertyNames(holder);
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
  const source = readSource(value);
  const hasMethods = isObject(value.prototype) && Object.getOwnPropertyNames(value.prototype).length > 1;
  return /^class\b/.test(source) || hasMethods || (/^[A-Z]/.test(value.name) && /\bthis\.\w+\s*=[^=]/.test(source));
}

/** Describes an export or a member. Without `signatures`, the engine reads the parameters from `source`. */
function describeMember(name, value, declared) {
  if (typeof value !== 'function') return { name, kind: 'value' };
  const kind = isClass(value, declared) ? 'class' : 'function';
  const methods = kind === 'class' && !/^class\b/.test(readSource(value)) && isObject(value.prototype)
    ? Object.values(Object.getOwnPropertyDescriptors(value.prototype)).map((one) => one.value).filter((one) => typeof one === 'function' && one !== value)
    : [];
  const source = [value, ...methods].map(readSource).join(';\n').slice(0, MAX_SOURCE);
  return { name, kind, signatures: declared?.signatures ?? [], source, doc: declared?.doc ?? '' };
}
