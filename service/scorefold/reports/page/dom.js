export const byId = (id) => document.getElementById(id);
export const filled = (form) => [...new FormData(byId(form))].filter(([, value]) => value !== "");

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}
