// The file stays in the browser and is sent anew with each request, so the server keeps nothing.
// What comes from it enters the page only as text.

import { guessColumns, guessPositive, holdsLabels, holdsShares, inClassOrder, isNumeric } from "./guess.js";

// Warnings that a reading option settles.
const ASSUMPTIONS = ["assumed_encoding", "skipped_lines"];
const WRONG_KEY = "That is not one of this service’s keys. Check it, and enter it again.";

const byId = (id) => document.getElementById(id);
const fields = byId("choices").elements;
const frame = byId("report");
// `key` is kept nowhere else. `retry` repeats the step that was refused for want of one.
let file, columns, pending, key, retry;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const ticked = (id) => [...byId(id).querySelectorAll(":checked")].map((box) => box.value);
const truth = () => columns.find((column) => column.name === fields.y_true.value);
const filled = (form) => [...new FormData(byId(form))].filter(([, value]) => value !== "");

function showError(message) {
  Object.assign(byId("error"), { textContent: message, hidden: !message });
  if (message) byId("error").scrollIntoView({ block: "nearest" });
}

// A report, an error or a request under way belongs to the choices that it was made with.
function forgetAnswer() {
  pending?.abort();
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
async function send(path, query, doing) {
  forgetAnswer();
  const { signal } = (pending = new AbortController());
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
  Object.assign(byId("reading"), { hidden: false, open: false });
  readFile();
}

async function readFile() {
  byId("choosing").hidden = byId("preview").hidden = byId("notices").hidden = true;
  byId("file-facts").textContent = "Drop or choose another to replace it.";
  retry = readFile;
  const text = await send("datasets/preview", [], "Reading the file…");
  if (text === null) {
    byId("reading").open ||= !byId("error").hidden && byId("unlocking").hidden;
    return;
  }
  const preview = JSON.parse(text);
  columns = preview.columns;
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
  offerColumns();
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

function offerColumns() {
  const guess = guessColumns(columns);
  const offer = (select, among, chosen, none) => {
    const options = among.map((c) => new Option(c.name, c.name, false, c === chosen));
    select.replaceChildren(new Option(none, ""), ...options);
  };
  const tick = (column, checked) =>
    element("label", {}, element("input", { type: "checkbox", value: column.name, checked }), column.name);
  const shares = columns.filter(holdsShares);
  offer(fields.y_true, columns, guess.truth, "Choose a column");
  offer(fields.y_pred, columns, guess.predicted, "None");
  offer(fields.y_score, columns.filter(isNumeric), guess.score, "None");
  byId("y_proba").replaceChildren(...shares.map((c) => tick(c, guess.probabilities.includes(c))));
  byId("slice").replaceChildren(...columns.filter(holdsLabels).map((c) => tick(c, false)));
  byId("probabilities").hidden = shares.filter((column) => column.type === "number").length < 2;
  fields.threshold.value = "";
  offerClasses();
  reconcile();
  byId("choosing").hidden = false;
}

function offerClasses() {
  byId("classes").replaceChildren(...(truth()?.examples ?? []).map((value) => new Option(value)));
  fields.positive_label.value = guessPositive(truth()) ?? "";
}

// Keeps the form from asking for what cannot go together.
function reconcile(changed) {
  if (changed === fields.y_score && changed.value) {
    for (const box of byId("y_proba").querySelectorAll("input")) box.checked = false;
  }
  const probabilities = ticked("y_proba");
  if (probabilities.length) fields.y_score.value = "";
  const hasScores = fields.y_score.value !== "" || probabilities.length === 2;
  fields.threshold.disabled = fields.y_pred.value !== "" || !hasScores;
  byId("order").textContent =
    probabilities.length < 2 || inClassOrder(probabilities, truth())
      ? ""
      : "Their names do not tell their classes, so from left to right they are taken as the classes in sorted order.";
  const used = [fields.y_true.value, fields.y_pred.value, fields.y_score.value];
  for (const box of byId("slice").querySelectorAll("input")) {
    box.parentElement.hidden = used.includes(box.value);
    box.checked &&= !box.parentElement.hidden;
  }
  byId("slices").hidden = !byId("slice").querySelector("label:not([hidden])");
}

function whatIsMissing() {
  if (!fields.y_pred.value && !fields.y_score.value && !ticked("y_proba").length) {
    return "Choose a column with the predicted class, a score, or probabilities.";
  }
  if (fields.y_score.value && !fields.positive_label.value && truth().type === "text" && truth().examples.length === 2) {
    fields.positive_label.focus();
    return `Enter the positive class, which a high score stands for: ${truth().examples.join(" or ")}.`;
  }
  return "";
}

async function showReport() {
  const missing = whatIsMissing();
  if (missing) return showError(missing);
  const probabilities = inClassOrder(ticked("y_proba"), truth()) ?? ticked("y_proba");
  const query = [
    ...filled("choices"),
    ...probabilities.map((name) => ["y_proba", name]),
    ...ticked("slice").map((name) => ["slice", name]),
  ];
  retry = showReport;
  const report = await send("metrics/file/report", query, "Scoring… A large file can take a minute.");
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
  if (target === fields.y_true) offerClasses();
  reconcile(target);
});
byId("choices").addEventListener("submit", (event) => {
  event.preventDefault();
  showReport();
});
