// Names come from users, so elements are built here from text nodes and never from HTML.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function swatch(colour) {
  const node = element("i", { className: "swatch" });
  node.style.background = colour;
  return node;
}

export function pill(text, tone, node = element("span", { className: "pill" })) {
  node.textContent = text;
  node.dataset.tone = tone;
  return node;
}

export const themeColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
