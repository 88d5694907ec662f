export const byId = (id) => document.getElementById(id);

/** An element. Strings among the children stay text, and false or null ones are left out. */
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const sentence = (text) => text[0].toUpperCase() + text.slice(1);
