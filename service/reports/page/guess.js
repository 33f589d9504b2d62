// Guesses at what a file's columns are for. The reader sees each one, and can change it.

const TRUTH = /\b(true|truth|actual|gold|observed|target)\b|真实|实际/;
const CLASS = /\b(label|labels|class|y|outcome)\b|标签|类别/;
const PREDICTED = /\b(y?pred|preds|predicted|predictions?|y?hat|output|guess)\b|预测/;
const SCORE = /\b(scores?|probs?|proba|probability|p|logit|risk)\b|概率|得分|分数/;
const POSITIVE = /^(1|true|yes|y|pos|positive|spam|fraud|是|阳性)$/i;

// "yTrue" and "y_true" both read "y true".
const words = (name) =>
  name.replace(/([a-z])([A-Z\d])/g, "$1 $2").replaceAll("_", " ").toLowerCase();
const named = (pattern) => (column) => pattern.test(words(column.name));

export const isNumeric = (column) => column.type === "number" || column.type === "integer";
export const holdsShares = (column) =>
  isNumeric(column) && column.examples.every((value) => value >= 0 && value <= 1);
export const holdsLabels = (column) =>
  column.type === "number" ? column.examples.every(Number.isInteger) : column.type !== "list";

export function guessColumns(columns) {
  const labels = columns.filter(holdsLabels);
  const unpredicted = labels.filter((column) => !named(PREDICTED)(column));
  const truth =
    unpredicted.find(named(TRUTH)) ??
    unpredicted.find(named(CLASS)) ??
    unpredicted.find((column) => column.examples.length < 10) ??
    unpredicted[0];
  const others = labels.filter((column) => column !== truth);
  const sharesClasses = (column) =>
    truth?.examples.length < 10 && column.examples.every((value) => truth.examples.includes(value));
  const predicted = others.find(named(PREDICTED)) ?? others.find(sharesClasses);

  const numbers = columns.filter((c) => isNumeric(c) && c !== truth && c !== predicted);
  const shares = numbers.filter((c) => c.type === "number" && holdsShares(c));
  const scores = numbers.filter((column) => named(SCORE)(column) || named(PREDICTED)(column));
  const perClass = [shares, shares.filter((column) => scores.includes(column))].find((some) =>
    classesNamedBy(some.map((column) => column.name), truth),
  );
  const isBinary = truth?.examples.length <= 2;
  const score = perClass || !isBinary ? undefined : (scores[0] ?? (predicted ? undefined : shares[0]));
  return { truth, predicted, score, probabilities: perClass ?? [] };
}

export const guessPositive = (truth) =>
  truth?.examples.length <= 2 ? truth.examples.find((value) => POSITIVE.test(value)) : undefined;

// ["p_dog", "p_cat"] gives ["dog", "cat"], if those cover the classes seen in `truth`.
function classesNamedBy(names, truth) {
  if (names.length < 2 || !truth?.examples.length) return undefined;
  const seen = truth.examples.map(String);
  for (let cut = 0; names.every((name) => name.length > cut && name.startsWith(names[0].slice(0, cut))); cut++) {
    const endings = names.map((name) => name.slice(cut));
    if (seen.every((label) => endings.includes(label))) return endings;
  }
  return undefined;
}

// The service pairs columns with the sorted classes. Returns null if the names do not tell how.
export function inClassOrder(names, truth) {
  const classes = classesNamedBy(names, truth);
  if (!classes) return null;
  const key = (name) => (isNumeric(truth) ? Number : String)(classes[names.indexOf(name)]);
  return [...names].sort((a, b) => (key(a) < key(b) ? -1 : 1));
}
