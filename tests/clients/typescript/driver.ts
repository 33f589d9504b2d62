// Drives a server through the generated TypeScript types.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import createClient from "openapi-fetch";
import type { components, paths } from "./scorefold.js";

type Schemas = components["schemas"];

function ok<T>(reply: { data?: T; error?: Schemas["Problem"] }): T {
  if (reply.data === undefined) throw new Error(reply.error?.detail);
  return reply.data;
}

const { SCOREFOLD_URL: url, SCOREFOLD_KEY: key } = process.env;
const client = createClient<paths>({ baseUrl: url, headers: { Authorization: `Bearer ${key}` } });

let answer = ok(await client.POST("/metrics", { body: { y_true: [1, 1], y_score: [0.9, 0.4] } }));
assert.deepEqual(answer.labels, [0, 1]);
assert.equal(answer.scores.recall, 0.5);
assert.equal(answer.scores.roc_auc, null);
// @ts-expect-error: the compiler must know that a score can be null.
const notNull: Record<string, number> = answer.scores;

// Neighbouring doubles, which are one number in 32 bits.
const [low, high] = [0.3, 0.30000000000000004];
const close = { y_true: [0, 1], y_score: [low, high], threshold: high };
answer = ok(await client.POST("/metrics", { body: close }));
assert.equal(answer.threshold, high);
assert.equal(answer.scores.accuracy, 1);

const y = Array.from({ length: 18 }, (_, row) => row % 3);
const X = y.map((label, row) => [row === 4 ? null : 10 * label + row / 10, `c${label}`]);
const request: Schemas["CvRequest"] = {
  X,
  y,
  cv: { folds: 3 },
  estimator: { algorithm: "nb", priors: "uniform" },
};
const direct = ok(await client.POST("/cv", { body: request }));
assert.deepEqual(direct.labels, [0, 1, 2]);
assert.equal(direct.folds.length, 3);
assert.equal(direct.mean.accuracy, 1);
assert.equal(direct.estimator.priors, "uniform");

const model = ok(await client.POST("/models", { body: { X, y } }));
const ref = { params: { path: { ref: model.id } } };
const exported = ok(await client.GET("/models/{ref}/export", ref));
const copy = ok(await client.POST("/models/import", { body: exported }));
const rows = [[21, null], [null, "c1"]];
const predicted = ok(await client.POST("/predict", { body: { model: copy.id, X: rows } }));
assert.deepEqual(predicted.predictions, [2, 1]);

let job = ok(await client.POST("/jobs/cv", { body: request }));
const byId = { params: { path: { id: job.id } } };
while (job.status === "queued" || job.status === "running") {
  await setTimeout(200);
  job = ok(await client.GET("/jobs/{id}", byId));
}
const result = ok(await client.GET("/jobs/{id}/result", byId)) as Schemas["CvResponse"];
assert.deepEqual(result, direct);
const typed = ok(await client.GET("/jobs/{id}/outcome", byId)).cv;
assert.deepEqual(typed, direct);

// Compiles only while the types admit a later release's values.
const later: Schemas["CvResponse"] = { ...result, estimator: { algorithm: "new" } };

const bytes = await readFile("rows.csv");
const dataset = ok(
  await client.POST("/datasets", {
    body: "",
    bodySerializer: () => bytes,
    headers: { "Content-Type": "application/octet-stream" },
  }),
);
assert.equal(dataset.rows, 3);
assert.deepEqual(dataset.columns.map((column) => column.missing), [0, 1]);

const { error } = await client.POST("/metrics", { body: { y_true: [0, 1], y_pred: [0, null] } });
assert.equal(error?.status, 422);
assert.equal(error.code, "invalid_label");
assert.deepEqual(error.errors[0]?.loc, ["body", "y_pred", 1]);

console.log("passed");
