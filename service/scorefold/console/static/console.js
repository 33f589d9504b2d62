// Every page works without this. It keeps a page fresh, and copies a share link.
const main = document.getElementById("main");
const all = (selector) => [...main.querySelectorAll(selector)];
const FOCUSABLE = "a, button, summary, [tabindex]";
let timer;

function isInUse() {
  const isEditing = document.activeElement.matches("input, select");
  return isEditing || main.querySelector(".menu[open]") || !getSelection().isCollapsed;
}

// By the form's action and the field's name, what was entered but not yet sent.
const entered = new Map();
const keyOf = (field) => `${field.form?.getAttribute("action")} ${field.name}`;
main.addEventListener("input", ({ target }) => entered.set(keyOf(target), target.value));

// What the reader has opened, entered, scrolled or focused stays so.
function replaceWith(fresh) {
  const opened = all("details").map((each) => each.open);
  const scrolled = all(".scroll").map((each) => each.scrollLeft);
  const focused = document.activeElement;
  const hadFocus = main.contains(focused);
  main.replaceChildren(...fresh.childNodes);
  main.dataset.refresh = fresh.dataset.refresh;
  all("details").forEach((each, place) => (each.open = opened[place] ?? each.open));
  all(".scroll").forEach((each, place) => (each.scrollLeft = scrolled[place] ?? 0));
  for (const field of all("input, select")) field.value = entered.get(keyOf(field)) ?? field.value;
  const isSame = (each) => each.href === focused.href && each.textContent === focused.textContent;
  if (hadFocus) all(FOCUSABLE).find(isSame)?.focus({ preventScroll: true });
}

function tell(text) {
  for (const each of all("[data-live]")) Object.assign(each, { textContent: text, hidden: false });
}

async function refresh() {
  if (document.hidden || isInUse()) return wait();
  try {
    const response = await fetch(location.href);
    if (response.status >= 500) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById("main");
    // The sign-in has ended, the thing is gone, or the page is now one that needs other scripts.
    if (response.redirected || !response.ok || fresh.dataset.refresh === "0") {
      return location.reload();
    }
    if (!isInUse()) replaceWith(fresh);
    document.title = page.title;
    tell(". Updates by itself");
  } catch {
    tell(". The service does not answer, so this may be out of date");
  }
  return wait();
}

function wait() {
  clearTimeout(timer);
  timer = setTimeout(refresh, 1000 * main.dataset.refresh);
}

if (Number(main.dataset.refresh)) {
  tell(". Updates by itself");
  wait();
  document.addEventListener("visibilitychange", refresh);
}

for (const button of all("[data-copy]")) {
  const field = document.getElementById(button.dataset.copy);
  field.select();
  // Browsers offer the clipboard only to HTTPS and loopback.
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(field.value);
    button.textContent = "Copied";
  });
}

document.addEventListener("keydown", (event) => {
  const menu = main.querySelector(".menu[open]");
  if (event.key !== "Escape" || !menu) return;
  menu.open = false;
  menu.querySelector("summary").focus();
});
