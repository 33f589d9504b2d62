// The file stays in the browser and is sent anew with each request, so the server keeps only runs.
// What comes from it enters the page only as text.

import * as choices from "./choices.js";
import { byId, element, filled } from "./dom.js";
import { explore } from "./explorer.js";

// Warnings that a reading option settles.
const ASSUMPTIONS = ["assumed_encoding", "skipped_lines", "stray_text"];
const NOT_SENT =
  "The file could not be sent. If it has changed, choose it again. " +
  "Otherwise it may be too large, or the server may have stopped.";

const frame = byId("report");
let file;
// The codes of the doubts that were overruled, and of the one that is shown.
let overruled = [], doubt;
// The requests under way. Changing a choice ends the one for a report, but not the reading.
const pending = { reading: null, report: null, run: null };
let reading = Promise.resolve();

// A message names controls in “quotation marks”. Each name then leads to its control.
function worded(message) {
  const labels = [...document.querySelectorAll(".fields label")].filter((label) => !label.hidden);
  return message.split(/(“[^”]*”)/).map((part) => {
    const label = labels.find((each) => `“${each.firstChild.textContent.trim()}”` === part);
    if (!label || label.closest("[hidden]")) return part;
    label.closest("details")?.setAttribute("open", "");
    return element("button", { type: "button", className: "plain", onclick: () => label.control.focus() }, part);
  });
}

function showError(message) {
  byId("error").replaceChildren(...worded(message));
  byId("error").hidden = !message;
  if (message) byId("error").scrollIntoView({ block: "nearest" });
}

// A report, an error or a request under way belongs to the choices that it was made with.
function forgetAnswer() {
  pending.report?.abort();
  frame.hidden = byId("keeping").hidden = byId("as-is").hidden = true;
  byId("status").textContent = byId("saved").textContent = "";
  showError("");
}

// The service then calls its options by their labels here.
const headers = { "Scorefold-Terms": "page", "Scorefold-CSRF": document.querySelector("meta[name=csrf-token]").content };

function reasonOf(response, text) {
  const isProblem = response.headers.get("Content-Type") === "application/problem+json";
  return isProblem ? JSON.parse(text).detail : `The server answered ${response.status}.`;
}

function readingOptions() {
  const parted = ([name, value]) => (name === "null_values" ? value.split(";").map((each) => [name, each.trim()]) : [[name, value]]);
  return filled("reading-options").flatMap(parted);
}

// The answer's text; or null, if it failed or a later request took its place.
async function send(kind, path, query, doing) {
  const url = `${path}?${new URLSearchParams([...readingOptions(), ...query])}`;
  if (kind === "run") showError("");
  else forgetAnswer();
  pending[kind]?.abort();
  const { signal } = (pending[kind] = new AbortController());
  byId("status").textContent = doing;
  try {
    const response = await fetch(url, { method: "POST", body: file, headers, signal });
    const text = await response.text();
    if (response.ok) return text;
    if (response.status === 401) {
      location.assign("ui/sign-in?next=/");
      return null;
    }
    showError(reasonOf(response, text));
    doubt = response.headers.get("Scorefold-Doubt");
    byId("as-is").hidden = !doubt;
  } catch {
    if (!signal.aborted) showError(NOT_SENT);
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
  const preview = await fetchPreview(choices.chosenTruth());
  if (preview) choices.offer(preview);
  return preview !== null;
}

async function readFile() {
  overruled = [];
  byId("choosing").hidden = byId("preview").hidden = byId("notices").hidden = true;
  byId("file-facts").textContent = "Drop or choose another to replace it.";
  const preview = await fetchPreview();
  if (preview === null) {
    byId("reading").open ||= !byId("error").hidden;
    return;
  }
  const { columns } = preview;
  const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
  byId("file-facts").prepend(`${count(preview.rows, "row")}, ${count(columns.length, "column")}. `);
  byId("columns").replaceChildren(...columns.map(describe));
  const ids = columns.map(({ name }) => new Option(name, name));
  byId("run").elements.ids.replaceChildren(new Option("None: by position", ""), ...ids);
  byId("run").elements.ids.value = columns.find(({ name }) => name.toLowerCase() === "id")?.name ?? "";
  byId("preview").hidden = false;
  const notices = preview.warnings.slice(0, 5).map(({ message }) => element("li", {}, ...worded(message)));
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

const scoring = () => [...choices.asQuery(), ...overruled.map((code) => ["as_is", code])];

async function showReport() {
  await reading;
  const missing = choices.whatIsMissing();
  if (missing) return showError(missing);
  const query = [...scoring(), ["file_name", file.name]];
  const doing = "Scoring… A large file can take a minute.";
  const report = await send("report", "metrics/file/report", query, doing);
  if (report !== null) display(report);
}

function display(report) {
  URL.revokeObjectURL(byId("download").href);
  Object.assign(byId("download"), {
    href: URL.createObjectURL(new Blob([report], { type: "text/html" })),
    download: `${file.name.replace(/\.[^.]*$/, "")}-report.html`,
  });
  byId("keeping").hidden = false;
  Object.assign(frame, { srcdoc: report, hidden: false });
}

async function saveRun() {
  const name = encodeURIComponent(byId("evaluation").value);
  const query = [...scoring(), ...filled("run")];
  const run = JSON.parse(await send("run", `evaluations/${name}/runs/file`, query, "Saving the run…"));
  if (run === null) return;
  const link = element("a", { href: run.url }, `${run.evaluation}, version ${run.version}`);
  byId("saved").replaceChildren("Saved as ", link, ".");
  link.focus();
}

const fitFrame = new ResizeObserver(([{ target }]) => {
  frame.style.height = `${target.offsetHeight + 1}px`;
});
frame.addEventListener("load", () => {
  fitFrame.disconnect();
  if (frame.hidden) return;
  explore(frame.contentDocument);
  fitFrame.observe(frame.contentDocument.body);
  frame.style.height = `${frame.contentDocument.body.offsetHeight + 1}px`;
  acceptDrops(frame.contentDocument);
  byId("keeping").scrollIntoView({ behavior: "smooth" });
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

function takeChosenFile() {
  chooseFile(byId("file").files[0]);
  // Otherwise choosing the same file again, once mended, would do nothing.
  byId("file").value = "";
}
byId("file").addEventListener("change", takeChosenFile);
byId("run").addEventListener("submit", async (event) => {
  event.preventDefault();
  // A second click would store the rows again, as the next version.
  event.submitter.disabled = true;
  await saveRun();
  event.submitter.disabled = false;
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
// On a slow connection, a file can be chosen before this script has come.
if (byId("file").files.length) takeChosenFile();
