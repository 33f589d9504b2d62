// The file stays in the browser and is sent anew with each request, so the server keeps nothing.
// What comes from it enters the page only as text.

import * as choices from "./choices.js";
import { byId, element, filled } from "./dom.js";

// Warnings that a reading option settles.
const ASSUMPTIONS = ["assumed_encoding", "skipped_lines", "stray_text"];
const WRONG_KEY = "That is not one of this service’s keys. Check it, and enter it again.";

const frame = byId("report");
// `key` is kept nowhere else. `retry` repeats the step that was refused for want of one.
let file, key, retry;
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
  frame.hidden = byId("download").hidden = byId("unlocking").hidden = true;
  byId("status").textContent = "";
  showError("");
}

function askForKey(message) {
  showError(message);
  byId("unlocking").hidden = false;
  byId("key").focus();
}

// The answer's text; or null, if it failed or a later request took its place.
async function send(kind, path, query, doing) {
  forgetAnswer();
  pending[kind]?.abort();
  const { signal } = (pending[kind] = new AbortController());
  byId("status").textContent = doing;
  const url = `${path}?${new URLSearchParams([...filled("reading-options"), ...query])}`;
  try {
    // The service then calls its options by their labels here.
    const headers = { "Scorefold-Terms": "page", ...(key && { Authorization: `Bearer ${key}` }) };
    const response = await fetch(url, { method: "POST", body: file, headers, signal });
    const text = await response.text();
    if (response.ok) return text;
    if (response.status === 401) {
      askForKey(key ? WRONG_KEY : "This service needs a key. Whoever runs it can give you one.");
      return null;
    }
    const isProblem = response.headers.get("Content-Type") === "application/problem+json";
    showError(isProblem ? JSON.parse(text).detail : `The server answered ${response.status}.`);
  } catch {
    if (!signal.aborted) {
      showError(
        "The file could not be sent. If it has changed, choose it again. " +
          "Otherwise it may be too large, or the server may have stopped.",
      );
    }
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
  const query = [...choices.asQuery(), ["file_name", file.name]];
  retry = showReport;
  const doing = "Scoring… A large file can take a minute.";
  const report = await send("report", "metrics/file/report", query, doing);
  if (report === null) return;
  URL.revokeObjectURL(byId("download").href);
  Object.assign(byId("download"), {
    href: URL.createObjectURL(new Blob([report], { type: "text/html" })),
    download: `${file.name.replace(/\.[^.]*$/, "")}-report.html`,
    hidden: false,
  });
  Object.assign(frame, { srcdoc: report, hidden: false });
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
  byId("download").scrollIntoView({ behavior: "smooth" });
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
});
byId("reading-options").addEventListener("change", readFile);
byId("choices").addEventListener("input", ({ target }) => {
  forgetAnswer();
  choices.change(target);
  if (target.name === "y_true" && target.value) reading = guessAgain();
});
byId("sorted").addEventListener("click", () => {
  forgetAnswer();
  choices.pairInOrder();
});
byId("choices").addEventListener("submit", (event) => {
  event.preventDefault();
  showReport();
});
