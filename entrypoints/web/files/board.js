// What the pages do. The server draws everything; this fetches it again, and sends what is typed.
"use strict";

const $ = (selector) => document.querySelector(selector);
const STOPPED = "The server has stopped. Run gsd web again, and open the address that it prints.";
let address = new URL(location);
const token = address.searchParams.get("token");
const at = (path) => `${path}?${new URLSearchParams({ token })}`;

// Keeping up

/** A function that runs `job`, or runs it once more afterwards if it is running. */
function oneAtATime(job) {
  let running = null;
  let again = false;
  async function loop() {
    do {
      again = false;
      await job().catch(() => showStopped(true));
    } while (again);
    running = null;
  }
  return () => {
    again = true;
    return (running ??= loop());
  };
}

async function fetchPage(url) {
  const response = await fetch(url);
  if (!response.headers.get("Content-Type").startsWith("text/html")) throw new Error(response.statusText);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** A control that holds text which the address does not have. It stays, to be finished or put right. */
let unapplied = null;

const refresh = oneAtATime(async () => {
  const asked = address.href;
  const page = await fetchPage(asked);
  const cause = page.querySelector("#trouble .refusal")?.textContent;
  if (cause && asked !== location.href) {
    if (asked === address.href) address = new URL(location);
    return tell({ message: cause, notices: [], ok: false });
  }
  const controls = [...page.querySelectorAll("[data-sets]")].map(({ id, value }) => [id, value]);
  document.title = page.title;
  update(document.body, page.body);
  if (asked !== address.href) return;
  if (asked !== location.href) {
    history.replaceState(null, "", asked);
    $(".toast.bad")?.remove();
    unapplied = null;
  }
  for (const [id, value] of controls) {
    const control = document.getElementById(id);
    if (control.type === "range" || ![document.activeElement, unapplied].includes(control)) control.value = value;
  }
});

const refreshOutput = oneAtATime(async () => {
  const output = $("#output[data-from]");
  if (output) update(output, (await fetchPage(output.dataset.from)).querySelector("#output") ?? output);
});

function showStopped(stopped) {
  $("#stopped").textContent = stopped ? STOPPED : "";
}

let heard = {};

function hear(news) {
  showStopped(!news.project);
  if (news.project && news.project !== document.body.dataset.pulse) refresh();
  else if (news.project && news.output !== heard.output) refreshOutput();
  heard = news;
}

// A browser allows a server six connections in all. So one tab that is in sight listens, and tells the others.
const tabs = new BroadcastChannel(token);
let listening = null;
let leaving = new AbortController();

function listen() {
  leaving.abort();
  if (document.hidden) return;
  const { signal } = (leaving = new AbortController());
  tabs.postMessage("what is new?");
  const begin = () => signal.aborted || listenUntil(signal);
  // A browser that blocks site data gives no locks. There, each tab that is in sight listens.
  navigator.locks.request(token, { signal }, begin).catch(begin);
}

function listenUntil(signal) {
  const share = (news) => (hear(news), tabs.postMessage(news));
  const stream = (listening = new EventSource(at("/changes")));
  stream.onmessage = ({ data }) => share(JSON.parse(data));
  stream.onerror = () => share({});
  return new Promise((done) => (signal.onabort = done)).then(() => stream.close());
}

tabs.onmessage = ({ data }) => {
  if (typeof data !== "string") document.hidden || hear(data);
  else if (listening?.readyState === EventSource.OPEN && heard.project) tabs.postMessage(heard);
};
document.addEventListener("visibilitychange", listen);
addEventListener("pageshow", listen);
addEventListener("pageshow", showSaved);
addEventListener("pagehide", () => leaving.abort());

// Filters and sliders, which live in the address

function follow(control) {
  const { sets, clears = "", stops } = control.dataset;
  const value = !stops ? control.value : control.value === control.max ? "" : stops.split(" ")[control.value];
  for (const name of [sets, "page", ...clears.split(" ")]) address.searchParams.delete(name);
  if (value.trim()) address.searchParams.set(sets, value);
  refresh();
}

// Actions

async function send(element, values = {}) {
  element.ariaBusy = true;
  try {
    const body = JSON.stringify({ ...JSON.parse(element.dataset.with ?? "{}"), ...values });
    const response = await fetch(at(`/do/${element.dataset.do}`), { method: "POST", body });
    return { ...(await response.json()), ok: response.ok };
  } catch {
    return { message: `${STOPPED} This may not have been saved.`, notices: [], ok: false };
  } finally {
    element.ariaBusy = null;
  }
}

/** A field that shows a saved value is sent only if it was typed in, and then with the value that it showed. */
async function submit(form) {
  const fields = [...form.elements].filter((field) => field.name && (typed.has(field) || !field.dataset.was));
  const values = Object.fromEntries(fields.map(({ name, value }) => [name, value]));
  const shown = fields.filter(({ dataset }) => dataset.was).map(({ name, dataset }) => [name, JSON.parse(dataset.was)]);
  if (form.ariaBusy) return;
  for (const field of form.elements) field.readOnly = true;
  const reply = await send(form, shown.length ? { ...values, was: Object.fromEntries(shown) } : values);
  for (const field of form.elements) field.readOnly = false;
  const refusal = form.querySelector(".refusal");
  if (!reply.ok) {
    refusal.textContent = [reply.message, ...reply.notices].join("\n");
    refusal.scrollIntoView({ block: "nearest" });
    if (reply.now) refusal.append(replacing(form, reply.now));
    return;
  }
  clear(form);
  tell(reply);
  await refresh();
}

/** Only this button says that the other value has been seen, so that no double click can. */
function replacing(form, values) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Send mine anyway" });
  button.onclick = () => {
    for (const [name, now] of Object.entries(values)) {
      if (form.elements[name]) form.elements[name].dataset.was = JSON.stringify(now);
      else form.dataset.with = JSON.stringify({ ...JSON.parse(form.dataset.with), [name]: now });
    }
    submit(form);
  };
  return button;
}

function clear(form) {
  for (const field of form.elements) typed.delete(field);
  form.reset();
  showSaved();
  form.querySelector(".refusal").textContent = "";
  form.closest("dialog")?.close();
}

let fading = 0;

function tell({ message, notices, ok, trouble, id, undo }) {
  const toast = $("#toast-shape").content.firstElementChild.cloneNode(true);
  const [link, button] = [toast.querySelector("a"), toast.querySelector("[data-do]")];
  toast.querySelector("p").textContent = [message, ...notices].join("\n");
  toast.classList.toggle("bad", !ok || Boolean(trouble));
  if (id) link.href = at(`/show/${encodeURI(id)}`);
  else link.remove();
  if (undo) button.dataset.with = JSON.stringify({ command: undo });
  else button.remove();
  $("#toasts").replaceChildren(toast);
  clearTimeout(fading);
  if (ok && !trouble && !notices.length) {
    fading = setTimeout(() => toast.matches(":hover, :focus-within") || toast.remove(), 10000);
  }
}

// What a person does

document.addEventListener("input", ({ target }) => {
  if (target.dataset.onEnter) unapplied = target;
  else if (target.dataset.sets) follow(target);
  if (target.form?.dataset.do) typed[target.value || target.dataset.was ? "add" : "delete"](target);
  if (!target.value && target.closest("[data-left]")) refresh();
});

document.addEventListener("change", ({ target }) => target.dataset.onEnter && follow(target));

document.addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target.dataset.do) submit(event.target);
});

document.addEventListener("click", async (event) => {
  const target = event.target.closest("button, a[data-stay]");
  if (!target || event.ctrlKey || event.metaKey) return;
  if (target.href) {
    event.preventDefault();
    address = new URL(target.href);
    refresh();
  } else if (target.dataset.opens) {
    document.getElementById(target.dataset.opens).showModal();
  } else if (target.matches(".cancel")) {
    if (target.form) clear(target.form);
    target.closest("dialog")?.close();
    target.closest(".toast")?.remove();
    refresh();
  } else if (target.dataset.do && !target.ariaBusy) {
    tell(await send(target));
    refresh();
  }
});

/** From card to card: up and down its column, through the lanes, and sideways within its lane. */
function step(card, key) {
  const column = card.closest(".column");
  const sideways = key === "ArrowLeft" || key === "ArrowRight";
  const all = sideways
    ? [...column.parentElement.children].map((each) => (each === column ? card : each.querySelector(".task")))
    : document.querySelectorAll(`[data-column=${column.dataset.column}] .task`);
  const cards = [...all].filter(Boolean);
  cards[cards.indexOf(card) + (key === "ArrowLeft" || key === "ArrowUp" ? -1 : 1)]?.querySelector("a").focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (key === "Enter" && modified) return event.repeat || target.form?.requestSubmit();
  if (modified || target.matches("textarea, select, input:not([type=range])") || $("dialog[open]")) return;
  const card = key.startsWith("Arrow") && target.closest(".task");
  const control = $(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  const first = /^Arrow(Left|Right)$/.test(key) && target.matches("body, main") && $(".task a");
  if (card || first || control) event.preventDefault();
  if (card) step(card, key);
  else if (first) first.focus();
  else if (control?.matches("input, textarea")) control.focus();
  else control?.click();
});

addEventListener("beforeunload", (event) => {
  if ([...typed].some((field) => field.isConnected && !field.matches("select"))) event.preventDefault();
});
