// Maps each element that Vue 3 rendered to the components around it, the nearest first. A build keeps no such link.
() => {
  const owners = new Map();
  const pending = [...document.querySelectorAll("[data-v-app]")].map((root) => [root._vnode, []]);
  while (pending.length) {
    const [node, around] = pending.pop();
    if (node?.component) pending.push([node.component.subTree, [node.component, ...around.slice(0, 24)]]);
    else if (node?.suspense) pending.push([node.suspense.activeBranch, around]);
    else if (node?.el) {
      owners.set(node.el, around);
      if (Array.isArray(node.children)) for (const child of node.children) pending.push([child, around]);
    }
  }
  return owners;
}
