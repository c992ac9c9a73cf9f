// Bringing a page up to date in place. What a person has typed, opened or focused stays as it is.

/** The fields that hold text which has not been saved. */
const typed = new Set();

function holdsTyping(node) {
  return [...typed].some((field) => node.contains(field));
}

/** Each field of a saved value shows just that, until it is typed in. A list has an entry to a line. */
function showSaved() {
  for (const field of document.querySelectorAll("[data-was]")) {
    const text = [JSON.parse(field.dataset.was)].flat().join(field.matches("textarea") ? "\n" : ", ");
    if (!typed.has(field) && field.value !== text) field.value = text;
  }
}

/** Make `old` like `fresh`. Focus that stood on something which has gone moves to the nearest thing that is left. */
function update(old, fresh) {
  const focused = document.activeElement;
  const around = [];
  for (let node = focused; node; node = node.parentElement) if (node.id) around.push(node.id);
  morph(old, fresh);
  showSaved();
  if (document.activeElement === focused) return;
  const nearest = focused.isConnected ? focused : around.map((id) => document.getElementById(id)).find(Boolean);
  const target = nearest?.matches(".task") ? nearest.querySelector("a") : nearest;
  if (target && target.tabIndex < 0) target.tabIndex = -1;
  target?.focus({ preventScroll: true });
}

function morph(old, fresh) {
  old.removeAttribute("data-left");
  if (typed.has(old) || old.hasAttribute("data-own") || old.isEqualNode(fresh)) return;
  // A form that is being filled in keeps what it is about, and the choices that it offered.
  if (old.matches("select") && old.form && holdsTyping(old.form)) return;
  if (!(old.matches("form") && holdsTyping(old))) copyAttributes(old, fresh);
  const [text, longer] = [old, fresh].map(({ childNodes }) => childNodes.length === 1 && childNodes[0].data);
  if (text && longer && longer.startsWith(text)) old.firstChild.appendData(longer.slice(text.length)); // and stays selected
  else morphChildren(old, fresh);
}

/** Of something that the page no longer has, only the forms with unsaved text are left. */
function keepOnlyTyping(element) {
  if (element.matches("dialog, form")) return element.setAttribute("data-left", "");
  for (const node of [...element.childNodes]) holdsTyping(node) ? keepOnlyTyping(node) : node.remove();
}

function copyAttributes(old, fresh) {
  const theirs = (name) => ["open", "aria-busy", "readonly", "tabindex"].includes(name);
  for (const name of old.getAttributeNames()) if (!theirs(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (!theirs(name) && old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

/** Elements are paired by id, or else in their order. They stay where they are, since moving one would close it. */
function morphChildren(old, fresh) {
  const key = (element) => `${element.nodeName} ${element.id}`;
  const spare = Map.groupBy([...old.children].reverse(), key);
  const pairs = [...fresh.childNodes].map((node) => [node instanceof Element && spare.get(key(node))?.pop(), node]);
  const left = new Set([...spare.values()].flat());
  for (const node of [...old.childNodes]) {
    if (left.has(node) && holdsTyping(node)) keepOnlyTyping(node);
    else if (left.has(node) || !(node instanceof Element)) node.remove();
  }
  let place = old.firstChild;
  for (const [twin, node] of pairs) {
    while (left.has(place)) place = place.nextSibling;
    if (twin && twin === place) place = place.nextSibling;
    else old.insertBefore(twin || node, place);
    if (twin) morph(twin, node);
  }
}
