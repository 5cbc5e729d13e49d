// Bringing a part of the page up to date without replacing it, which would lose the focus, open menus and what is selected.

/** These are the reader's doing, and the server does not know of them. */
const ownAttributes = new Set(["open", "tabindex"]);

/**
 * Nodes of one name are the same thing, before and after. Those that share a name are paired in order.
 * @param {Node} node
 */
function nameOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.getAttribute("id") ?? node.getAttribute("data-id") ?? node.getAttribute("value") ?? ""}`;
}

/**
 * Makes an element like a newer one, which is taken apart. What is marked data-own belongs to a script, and is left.
 * @param {Element} shown
 * @param {Element} fresh
 */
export function morph(shown, fresh) {
  const focused = document.activeElement;
  update(shown, fresh);
  // An element that has been moved has lost it.
  if (focused !== document.activeElement && focused instanceof HTMLElement) focused.focus({ preventScroll: true });
}

/**
 * @param {Node} shown
 * @param {Node} fresh
 */
function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (!(shown instanceof Element && fresh instanceof Element)) {
    shown.nodeValue = fresh.nodeValue;
    return;
  }
  if (shown.hasAttribute("data-own")) return;
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()]).difference(ownAttributes)) {
    const value = fresh.getAttribute(name);
    if (value === null) shown.removeAttribute(name);
    else if (value !== shown.getAttribute(name)) shown.setAttribute(name, value);
  }
  updateChildren(shown, fresh);
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function updateChildren(shown, fresh) {
  const unpaired = Map.groupBy([...shown.childNodes].reverse(), nameOf);
  const children = [...fresh.childNodes].map((child) => {
    const old = unpaired.get(nameOf(child))?.pop();
    if (old) update(old, child);
    return old ?? child;
  });
  for (const old of [...unpaired.values()].flat()) old.remove();
  // Text gives way to elements, so that a change in the spaces between them moves none.
  let next = shown.firstChild;
  for (const child of children) {
    while (child instanceof Element && next && !(next instanceof Element)) {
      const text = next;
      next = next.nextSibling;
      text.remove();
    }
    if (child === next) next = next.nextSibling;
    else shown.insertBefore(child, next);
  }
}
