// Views describe elements with h(), and render() changes only what differs, so focus, scrolling and
// playback survive. Names come from users, so text only ever becomes text nodes.

import { changed } from "./state.js";

const SVG_TAGS = ["svg", "path"];
const described = new WeakMap();

/**
 * `selector` is like "button#save.primary". Properties are attributes or on… handlers, but for `key`
 * (its identity among siblings), `value`, `checked`, `style`, and the hooks `drawn` and `removed`.
 */
export function h(selector, properties, ...children) {
  const present = children.flat(Infinity).filter((child) => child || child === 0);
  return { selector, properties: properties ?? {}, children: present.map((child) => (child.selector ? child : String(child))) };
}

/** Remembers its last description, which render() then skips, until an input changes. */
export function memo(describe) {
  let last = { inputs: [] };
  return (...inputs) => {
    if (inputs.some((input, index) => input !== last.inputs[index])) last = { inputs, result: describe(...inputs) };
    return last.result;
  };
}

export function render(parent, description) {
  const hooks = [];
  patchChildren(parent, [description], hooks);
  for (const hook of hooks) hook();
}

function patchChildren(parent, children, hooks) {
  const counts = new Map();
  const wanted = new Map(children.map((child) => {
    const kind = JSON.stringify([child.selector, child.properties?.key]);
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    return [kind + counts.get(kind), child];
  }));
  const nodes = new Map();
  for (const node of [...parent.childNodes]) {
    const identity = described.get(node)?.identity;
    if (wanted.has(identity)) nodes.set(identity, node);
    else remove(node);
  }
  let next = parent.firstChild;
  for (const [identity, child] of wanted) {
    const node = nodes.get(identity) ?? create(child);
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
    const before = described.get(node)?.child;
    described.set(node, { identity, child });
    if (child === before) continue;
    if (child.selector) patch(node, before?.properties ?? {}, child, hooks);
    else node.data = child;
  }
}

function create({ selector }) {
  if (!selector) return new Text();
  const [tag, ...marks] = selector.split(/(?=[#.])/);
  const node = SVG_TAGS.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const mark of marks) {
    if (mark[0] === "#") node.id = mark.slice(1);
    else node.classList.add(mark.slice(1));
  }
  return node;
}

function remove(node) {
  for (const each of [node, ...(node.querySelectorAll?.("*") ?? [])]) described.get(each)?.child.properties?.removed?.(each);
  node.remove();
}

function patch(node, before, { properties, children }, hooks) {
  const { key, value, checked, style = {}, drawn, removed, ...rest } = properties;
  for (const name of Object.keys(before)) if (!(name in properties)) rest[name] = null;
  for (const [name, given] of Object.entries(rest)) {
    if (name.startsWith("on")) {
      node[name] = given ? (event) => { given(event); changed(); } : null;
    } else if (given !== before[name]) {
      if (given === false || given === null || given === undefined) node.removeAttribute(name);
      else node.setAttribute(name, given === true && !name.startsWith("aria-") ? "" : given);
    }
  }
  for (const [name, given] of Object.entries(style)) if (given !== before.style?.[name]) node.style.setProperty(name, given);
  patchChildren(node, children, hooks);
  // What somebody is typing or choosing is not rewritten under their fingers.
  const isBusy = node === document.activeElement && (node.type === "text" || value === before.value);
  if (value !== undefined && (value !== before.value || node.value !== String(value)) && !isBusy) node.value = value;
  if (checked !== undefined) node.checked = checked;
  if (drawn) hooks.push(() => drawn(node));
}
