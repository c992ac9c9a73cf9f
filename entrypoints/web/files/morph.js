// Bringing a page up to date in place. What a person has typed, opened or focused stays as it is.

/** The fields that hold text which has not been saved. */
const typed = new Set();

function holdsTyping(node) {
  return [...typed].some((field) => node.contains(field));
}

/** Make `old` like `fresh`. Focus that stood on something which has gone moves to the nearest thing that is left. */
function update(old, fresh) {
  const focused = document.activeElement;
  const around = [];
  for (let node = focused; node; node = node.parentElement) if (node.id) around.push(node.id);
  morph(old, fresh);
  if (document.activeElement === focused) return;
  const nearest = focused.isConnected ? focused : around.map((id) => document.getElementById(id)).find(Boolean);
  const target = nearest?.matches(".task") ? nearest.querySelector("a") : nearest;
  if (target && target.tabIndex < 0) target.tabIndex = -1;
  target?.focus({ preventScroll: true });
}

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!typed.has(old) && !old.hasAttribute("data-own") && !old.isEqualNode(fresh)) {
    copyAttributes(old, fresh);
    morphChildren(old, fresh);
  }
}

function copyAttributes(old, fresh) {
  const theirs = (name) => name === "open" || name === "aria-busy" || name === "tabindex";
  for (const name of old.getAttributeNames()) if (!theirs(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (!theirs(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

/** Children are paired by id, and those without one in their order. */
function morphChildren(old, fresh) {
  const key = (node) => `${node.nodeName} ${node.id ?? ""}`;
  const spare = new Map();
  for (const node of [...old.childNodes].reverse()) {
    if (!spare.has(key(node))) spare.set(key(node), []);
    spare.get(key(node)).push(node);
  }
  const pairs = [...fresh.childNodes].map((node) => [spare.get(key(node))?.pop(), node]);
  const left = new Set([...spare.values()].flat());
  for (const node of left) if (!holdsTyping(node)) node.remove();
  let place = old.firstChild;
  for (const [twin, node] of pairs) {
    while (left.has(place)) place = place.nextSibling;
    if (twin && twin === place) place = place.nextSibling;
    else old.insertBefore(twin ?? node, place);
    if (twin) morph(twin, node);
  }
}
