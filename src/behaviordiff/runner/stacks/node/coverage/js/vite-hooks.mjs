// The module hook of vite.cjs, for the versions of Node that run hooks in a thread of their own.
import vite from "./vite.cjs";

export async function load(url, context, next) {
  return vite.rewrite(url, await next(url, context));
}
