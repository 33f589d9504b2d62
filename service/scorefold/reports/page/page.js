// The file stays in the browser and is sent anew with each request, so the server keeps nothing.
// What comes from it enters the page only as text.

import * as choices from "./choices.js";
import { byId, element, filled } from "./dom.js";

// Warnings that a reading option settles.
const ASSUMPTIONS = ["assumed_encoding", "skipped_lines", "stray_text"];
const WRONG_KEY = "That is not one of this service’s keys. Check it, and enter it again.";
const NO_ANSWER = "The server did not answer. It may have stopped.";
const NOT_SENT =
  "The file could not be sent. If it has changed, choose it again. " +
  "Otherwise it may be too large, or the server may have stopped.";

const frame = byId("report");
// `key` is kept nowhere else. `retry` repeats the step that was refused for want of one.
let file, key, retry;
// The codes of the doubts that were overruled, and of the one that is shown.
let overruled = [], doubt;
// The requests under way. Changing a choice ends the one for a report, but not the reading.
const pending = { reading: null, report: null };
let reading = Promise.resolve();

function showError(message) {
  Object.assign(byId("error"), { textContent: message, hidden: !message });
  if (message) byId("error").scrollIntoView({ block: "nearest" });
}

// A report, an error or a request under way belongs to the choices that it was made with.
function forgetAnswer() {
  pending.report?.abort();
  frame.hidden = byId("unlocking").hidden = byId("as-is").hidden = true;
  byId("download").hidden = byId("monitor-download").hidden = true;
  byId("status").textContent = "";
  showError("");
}

function askForKey(message) {
  showError(message);
  byId("unlocking").hidden = false;
  byId("key").focus();
}

// The service then calls its options by their labels here.
const headers = () => ({ "Scorefold-Terms": "page", ...(key && { Authorization: `Bearer ${key}` }) });

function reasonOf(response, text) {
  const isProblem = response.headers.get("Content-Type") === "application/problem+json";
  return isProblem ? JSON.parse(text).detail : `The server answered ${response.status}.`;
}

function send(kind, path, query, doing) {
  const url = `${path}?${new URLSearchParams([...filled("reading-options"), ...query])}`;
  return request(kind, url, doing, file);
}

// The answer's text; or null, if it failed or a later request took its place.
async function request(kind, url, doing, body) {
  forgetAnswer();
  pending[kind]?.abort();
  const { signal } = (pending[kind] = new AbortController());
  byId("status").textContent = doing;
  try {
    const response = await fetch(url, { method: body ? "POST" : "GET", body, headers: headers(), signal });
    const text = await response.text();
    if (response.ok) return text;
    if (response.status === 401) {
      askForKey(key ? WRONG_KEY : "This service needs a key. Whoever runs it can give you one.");
      return null;
    }
    showError(reasonOf(response, text));
    doubt = response.headers.get("Scorefold-Doubt");
    byId("as-is").hidden = !doubt;
  } catch {
    if (!signal.aborted) showError(body ? NOT_SENT : NO_ANSWER);
  } finally {
    if (!signal.aborted) byId("status").textContent = "";
  }
  return null;
}

function chooseFile(chosen) {
  if (!chosen) return;
  file = chosen;
  byId("file-name").textContent = file.name;
  byId("reading-options").reset();
  choices.forget();
  Object.assign(byId("reading"), { hidden: false, open: false });
  readFile();
}

async function fetchPreview(truth) {
  const query = truth ? [["y_true", truth]] : [];
  return JSON.parse(await send("reading", "datasets/preview", query, "Reading the file…"));
}

// The other columns' roles depend on which one is the truth.
async function guessAgain() {
  retry = () => (reading = guessAgain());
  const preview = await fetchPreview(choices.chosenTruth());
  if (preview) choices.offer(preview);
  return preview !== null;
}

async function readFile() {
  overruled = [];
  byId("choosing").hidden = byId("preview").hidden = byId("notices").hidden = true;
  byId("file-facts").textContent = "Drop or choose another to replace it.";
  retry = readFile;
  const preview = await fetchPreview();
  if (preview === null) {
    byId("reading").open ||= !byId("error").hidden && byId("unlocking").hidden;
    return;
  }
  const { columns } = preview;
  const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
  byId("file-facts").prepend(`${count(preview.rows, "row")}, ${count(columns.length, "column")}. `);
  byId("columns").replaceChildren(...columns.map(describe));
  byId("preview").hidden = false;
  const notices = preview.warnings.slice(0, 5).map(({ message }) => element("li", {}, message));
  byId("notices").replaceChildren(...notices);
  byId("notices").hidden = !preview.warnings.length;
  byId("reading").open ||= preview.warnings.some(({ code }) => ASSUMPTIONS.includes(code));
  if (columns.length < 2) {
    byId("reading").open = byId("preview").open = true;
    showError("Only one column was found, and scoring takes two. If there are more, set the delimiter.");
    return;
  }
  choices.offer(preview);
  const truth = choices.chosenTruth();
  if (truth && truth !== preview.roles.y_true && !(await guessAgain())) return;
  byId("choosing").hidden = false;
}

function describe({ name, type, missing, examples }) {
  const shown = examples.map((value) => String(value).slice(0, 30)).join(", ");
  return element(
    "tr",
    {},
    element("th", {}, name),
    element("td", { className: "words" }, type),
    element("td", {}, missing.toLocaleString("en")),
    element("td", { className: "words faint" }, shown),
  );
}

async function showReport() {
  await reading;
  const missing = choices.whatIsMissing();
  if (missing) return showError(missing);
  const query = [...choices.asQuery(), ["file_name", file.name], ...overruled.map((code) => ["as_is", code])];
  retry = showReport;
  const doing = "Scoring… A large file can take a minute.";
  const report = await send("report", "metrics/file/report", query, doing);
  if (report !== null) display(report, byId("download"), file.name.replace(/\.[^.]*$/, ""));
}

function display(report, link, name) {
  URL.revokeObjectURL(link.href);
  Object.assign(link, {
    href: URL.createObjectURL(new Blob([report], { type: "text/html" })),
    download: `${name}-report.html`,
    hidden: false,
  });
  Object.assign(frame, { srcdoc: report, hidden: false });
}

// Unasked, so a refusal is only noted: it must not interrupt someone who came to score a file.
async function listMonitors() {
  const usedKey = key;
  let items = [], note = "", response;
  try {
    response = await fetch("monitors?limit=1000", { headers: headers() });
    const text = await response.text();
    if (response.ok) {
      const found = JSON.parse(text);
      items = found.items;
      if (found.next_cursor) note = "These are the newest 1,000.";
    } else {
      note = response.status === 401 ? "A key shows its project’s monitors." : reasonOf(response, text);
    }
  } catch {
    note = NO_ANSWER;
  }
  if (usedKey !== key) return undefined;
  const rank = ({ status }) => ["inconclusive", "failed"].indexOf(status);
  byId("monitors").replaceChildren(...items.sort((a, b) => rank(b) - rank(a)).map(describeMonitor));
  byId("monitor-list").hidden = !items.length;
  byId("monitors-note").textContent = note;
  byId("unlock-monitors").hidden = ![401, 403].includes(response?.status);
  byId("monitoring").hidden = !items.length && !note;
  return response?.status;
}

function describeMonitor({ name, status, alerts, last_append_at: appended }) {
  const open = element("button", { type: "button", className: "plain", onclick: () => showMonitor(name) }, name);
  const standing = status
    ? element("span", { className: `status ${status}` }, status)
    : element("span", { className: "faint" }, alerts.length ? "not judged yet" : "no alerts");
  return element(
    "tr",
    {},
    element("th", {}, open),
    element("td", { className: "words" }, standing),
    element("td", {}, appended ? `${appended.slice(0, 16).replace("T", " ")} UTC` : "never"),
  );
}

async function showMonitor(name) {
  retry = () => showMonitor(name);
  const url = `monitors/${encodeURIComponent(name)}/report`;
  const report = await request("report", url, `Drawing the report of ${name}…`);
  if (report !== null) display(report, byId("monitor-download"), name);
}

const fitFrame = new ResizeObserver(([{ target }]) => {
  frame.style.height = `${target.offsetHeight + 1}px`;
});
frame.addEventListener("load", () => {
  fitFrame.disconnect();
  if (frame.hidden) return;
  fitFrame.observe(frame.contentDocument.body);
  frame.style.height = `${frame.contentDocument.body.offsetHeight + 1}px`;
  acceptDrops(frame.contentDocument);
  byId(byId("download").hidden ? "monitor-download" : "download").scrollIntoView({ behavior: "smooth" });
});

function acceptDrops(target) {
  for (const type of ["dragover", "dragleave", "drop"]) {
    target.addEventListener(type, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop") chooseFile(event.dataTransfer.files[0]);
    });
  }
}
acceptDrops(document);

byId("file").addEventListener("change", ({ target }) => {
  chooseFile(target.files[0]);
  // Otherwise choosing the same file again, once mended, would do nothing.
  target.value = "";
});
byId("unlocking").addEventListener("submit", (event) => {
  event.preventDefault();
  const entered = byId("key").value.trim();
  event.target.reset();
  // Keys are ASCII, and `fetch` throws on much else in a header.
  if (!/^[!-~]+$/.test(entered)) return askForKey(WRONG_KEY);
  key = entered;
  retry();
  if (retry !== unlockMonitors) listMonitors();
});
async function unlockMonitors() {
  byId("unlocking").hidden = true;
  showError("");
  if ((await listMonitors()) === 401) askForKey(WRONG_KEY);
}
byId("unlock-monitors").addEventListener("click", () => {
  // A step that already waits for a key goes on once it has one.
  if (byId("unlocking").hidden) retry = unlockMonitors;
  askForKey("");
});
byId("reading-options").addEventListener("change", readFile);
byId("choices").addEventListener("input", ({ target }) => {
  forgetAnswer();
  overruled = [];
  choices.change(target);
  if (target.name === "y_true" && target.value) reading = guessAgain();
});
byId("sorted").addEventListener("click", () => {
  forgetAnswer();
  overruled = [];
  choices.pairInOrder();
});
byId("as-is").addEventListener("click", () => {
  overruled.push(doubt);
  showReport();
});
byId("choices").addEventListener("submit", (event) => {
  event.preventDefault();
  showReport();
});
listMonitors();
