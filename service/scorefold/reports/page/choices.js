// The form of columns. The service guesses them, and what the reader has set outlasts any guess.

import { byId, element, filled } from "./dom.js";

const GUESSED = ["y_true", "y_pred", "y_score", "y_score_of", "y_proba_are", "positive_label"];
const ROLES = { y_true: "true class", y_pred: "predicted class", y_score: "score", y_proba: "probabilities" };

const fields = byId("choices").elements;
// What the reader has set: by field, and the classes by their column and place in it.
const chosen = new Map();
const paired = new Map();
let preview;

const boxes = (id) => [...byId(id).querySelectorAll("input")];
const ticked = (id) => boxes(id).filter((box) => box.checked).map((box) => box.value);
const has = (name) => preview.columns.some((column) => column.name === name);
// Not by indexing, as a column may be called "constructor".
const own = (object, name) => (Object.hasOwn(object, name) ? object[name] : undefined);

export const chosenTruth = () => (has(chosen.get("y_true")) ? chosen.get("y_true") : undefined);

export function forget() {
  chosen.clear();
  paired.clear();
  byId("choices").reset();
}

function offerTicks(id, names, checked) {
  const tick = (value) => element("input", { type: "checkbox", value, checked: checked.includes(value) });
  byId(id).replaceChildren(...names.map((name) => element("label", {}, tick(name), name)));
}

export function offer(latest) {
  preview = latest;
  const { roles, choices } = preview;
  const names = preview.columns.map((column) => column.name);
  const list = (select, among, none) =>
    select.replaceChildren(new Option(none, ""), ...among.map((name) => new Option(name, name)));
  list(fields.y_true, names, "Choose a column");
  list(fields.y_pred, names, "None");
  list(fields.y_score, choices.numbers, "None");
  for (const name of GUESSED) {
    const { options } = fields[name];
    const fits = !options || [...options].some((option) => option.value === chosen.get(name));
    fields[name].value = chosen.has(name) && fits ? chosen.get(name) : (roles[name] ?? "");
  }
  const guessed = chosen.get("y_score") && fields.y_score.value ? [] : (roles.y_proba ?? []);
  const stillThere = chosen.get("y_proba")?.every(has) ? chosen.get("y_proba") : undefined;
  const numeric = names.filter((name) => choices.numbers.includes(name) || own(choices.lists, name));
  offerTicks("y_proba", numeric, stillThere ?? guessed);
  offerTicks("slices", choices.slices, chosen.get("slices") ?? []);
  byId("classes").replaceChildren(...choices.classes.map((value) => new Option(value)));
  const open = Object.entries(choices.rivals).map(
    ([role, among]) => `The ${ROLES[role]} could be in ${among.slice(0, 5).join(" or ")}: please choose.`,
  );
  byId("advice").textContent = ["Columns are guessed from their names and values, so check them.", ...open].join(" ");
  offerPairing();
  reconcile();
}

function guessedClass(name, place) {
  const { roles, choices } = preview;
  const index = roles.y_proba?.indexOf(name) ?? -1;
  return (index >= 0 ? roles.labels?.[index + place] : undefined) ?? own(choices.named_after, name) ?? "";
}

function offerPairing() {
  const inputs = ticked("y_proba").flatMap((name) => {
    const width = own(preview.choices.lists, name);
    return Array.from({ length: width ?? 1 }, (_, place) => {
      const slot = `${place} ${name}`;
      const input = element("input", { value: paired.get(slot) ?? guessedClass(name, place) });
      input.dataset.slot = slot;
      input.setAttribute("list", "classes");
      return element("label", {}, width ? `Class of item ${place + 1} of ${name}` : `Class of ${name}`, input);
    });
  });
  byId("labels").replaceChildren(...inputs);
}

export function pairInOrder() {
  boxes("labels").forEach((input, index) => {
    input.value = preview.choices.classes[index] ?? "";
    paired.set(input.dataset.slot, input.value);
  });
  reconcile();
}

export function change(target) {
  if (target.dataset.slot) paired.set(target.dataset.slot, target.value);
  if (target.name) chosen.set(target.name, target.value);
  if (target === fields.y_true) {
    // Those were classes of another column.
    chosen.delete("positive_label");
    paired.clear();
  }
  if (target === fields.y_score) {
    // These were guessed for another column.
    if (!chosen.has("y_score_of")) fields.y_score_of.value = "";
    if (!chosen.has("positive_label") && target.value) {
      fields.positive_label.value = positiveFor(target.value);
    }
    if (target.value) for (const box of boxes("y_proba")) box.checked = false;
  }
  if (byId("y_proba").contains(target) || (target === fields.y_score && target.value)) {
    chosen.set("y_proba", ticked("y_proba"));
    offerPairing();
  }
  if (byId("slices").contains(target)) chosen.set("slices", ticked("slices"));
  reconcile();
}

function positiveFor(score) {
  const { roles, choices } = preview;
  if (score === roles.y_score) return roles.positive_label ?? "";
  const wasNamed = own(choices.named_after, roles.y_score) !== undefined;
  return own(choices.named_after, score) ?? (wasNamed ? "" : (roles.positive_label ?? ""));
}

// A hidden field is not sent.
function showField(field, shown) {
  field.closest("label").hidden = field.disabled = !shown;
}

// Keeps the form from asking for what cannot go together, or showing what has no effect.
function reconcile() {
  const { choices } = preview;
  const slots = boxes("labels");
  if (slots.length) fields.y_score.value = "";
  const [truth, predicted, score] = [fields.y_true.value, fields.y_pred.value, fields.y_score.value];

  const areLogits = fields.y_proba_are.value === "logits";
  const fits = (name) => areLogits || choices.shares.includes(name) || own(choices.lists, name);
  for (const box of boxes("y_proba")) {
    box.parentElement.hidden = !box.checked && (!fits(box.value) || [truth, predicted].includes(box.value));
  }
  const numbers = choices.numbers.filter((name) => ![truth, predicted].includes(name));
  byId("probabilities").hidden = !slots.length && numbers.length < 2 && !Object.keys(choices.lists).length;
  byId("pairing").hidden = !slots.length;
  byId("sorted").hidden = slots.length !== choices.classes.length || slots.every((input) => input.value);

  showField(fields.y_score_of, score && predicted);
  showField(byId("other-class"), score && choices.classes.length === 1);
  showField(fields.threshold, !predicted && (score || slots.length === 2));
  const hasDefault = !score || choices.shares.includes(score);
  fields.threshold.placeholder = hasDefault ? "0.5" : "None";
  byId("threshold-note").textContent = hasDefault
    ? "From here up, a row counts as positive."
    : "These scores are not within 0 to 1. Without a threshold, only their ranking is judged.";

  const used = [truth, predicted, score, ...ticked("y_proba")];
  for (const box of boxes("slices")) {
    box.parentElement.hidden = used.includes(box.value);
    box.checked &&= !box.parentElement.hidden;
  }
  byId("slicing").hidden = boxes("slices").every((box) => box.parentElement.hidden);
}

export function whatIsMissing() {
  const ask = (field, message) => {
    field.focus();
    return message;
  };
  const [slots, { classes }] = [boxes("labels"), preview.choices];
  if (!fields.y_true.value) return ask(fields.y_true, "Choose the column with the true class.");
  if (!fields.y_pred.value && !fields.y_score.value && !slots.length) {
    return "Choose a column with the predicted class, a score, or probabilities.";
  }
  if ([fields.y_pred.value, fields.y_score.value].includes(fields.y_true.value)) {
    return "The column with the true class cannot also hold the predictions.";
  }
  if (slots.length === 1) return "Tick a column for each class, or choose this one as the score.";
  const unpaired = slots.find((input) => !input.value);
  if (unpaired) return ask(unpaired, "Enter the class that each column of probabilities is for.");
  if (fields.y_score.value && !fields.positive_label.value && classes.length === 2) {
    return ask(fields.positive_label, `Enter the positive class, which a high score stands for: ${classes.join(" or ")}.`);
  }
  return "";
}

// Columns and their classes. The report has them in sorted order, which a list's items cannot take.
function pairing() {
  const [columns, labels] = [ticked("y_proba"), boxes("labels").map((input) => input.value)];
  if (columns.length !== labels.length) return [columns, labels];
  const known = preview.choices.classes.map(String);
  const rank = (index) => (known.includes(labels[index]) ? known.indexOf(labels[index]) : known.length);
  const order = [...labels.keys()].sort((a, b) => rank(a) - rank(b));
  return [order.map((index) => columns[index]), order.map((index) => labels[index])];
}

export function asQuery() {
  const [columns, labels] = pairing();
  const other = byId("other-class");
  if (!other.disabled && other.value) labels.push(preview.choices.classes[0], other.value);
  return [
    ...filled("choices").filter(([name]) => name !== "y_proba_are" || columns.length),
    ...(fields.abstain.value && fields.y_pred.value ? [["abstain_undeclared", "true"]] : []),
    ...columns.map((name) => ["y_proba", name]),
    ...labels.map((label) => ["labels", label]),
    ...ticked("slices").map((name) => ["slice", name]),
  ];
}
