// Builds elements. A string child always becomes a text node: nothing here parses markup.

const SVG = new Set(["svg", "path", "line", "rect", "title"]);

/** h("a.soft", {href}, ...children). The attributes are optional; on* ones are event handlers. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (isShown(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...shown(children));
  return element;
}

/** Makes the children of parent like these, keeping elements so that focus and selection last. */
export function patch(parent, ...children) {
  const wanted = shown(children).map((child) => (child instanceof Node ? child : new Text(child)));
  const ids = new Set(wanted.map((child) => child.dataset?.id));
  for (const child of [...parent.children]) {
    if (child.dataset.id !== undefined && !ids.has(child.dataset.id)) child.remove();
  }
  wanted.forEach((next, i) => {
    const old = parent.childNodes[i];
    if (!old || isNewItem(parent, next)) parent.insertBefore(next, old ?? null);
    else if (old.nodeName !== next.nodeName || old.dataset?.id !== next.dataset?.id) old.replaceWith(next);
    else if (old instanceof Element) update(old, next);
    else if (old.data !== next.data) old.data = next.data;
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

const isNewItem = (parent, { dataset }) =>
  dataset?.id !== undefined && ![...parent.children].some((child) => child.dataset.id === dataset.id);

function update(old, next) {
  // A list that moves fast stands still while someone is pointing at it or tabbing through it.
  if (old.dataset.fast && old.dataset.fast === next.dataset.fast && old.querySelector("tbody:hover, tbody:focus-within")) return;
  for (const name of old.getAttributeNames()) {
    // What the reader has unfolded stays so.
    if (!next.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  for (const handler of ["onclick", "onchange", "onsubmit"]) old[handler] = next[handler];
  patch(old, [...next.childNodes]);
}

const isShown = (value) => value != null && value !== false;
const shown = (children) => children.flat(Infinity).filter(isShown);
