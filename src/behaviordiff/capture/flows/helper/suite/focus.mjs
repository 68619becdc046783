// A stray `only` would drop every other test of the suite, so here it declares a test or a group like any other.
export function withoutFocus(test) {
  for (const declare of [test, test.fail, test.describe, test.describe.serial, test.describe.parallel]) declare.only = declare;
  const { extend } = test;
  test.extend = (fixtures) => withoutFocus(extend(fixtures));
  return test;
}
