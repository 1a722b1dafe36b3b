// The only way in which the page makes elements: a string child always becomes a text node.

export function present(children) {
  return children.flat(Number.POSITIVE_INFINITY).filter((child) => child != null && child !== false);
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  element.append(...present(children));
  return element;
}

/** `h('a.chip', { href }, 'text')`. A function among the attributes listens for the event of that name. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = filled(document.createElement(tag), attributes, children);
  element.classList.add(...classes.filter(Boolean));
  return element;
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}
