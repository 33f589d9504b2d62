"""Puts rows that agree under a generated body's options. Generated rows almost never do."""

from copy import deepcopy
from datetime import UTC, datetime, timedelta

from scorefold.compute.estimators.algorithms import ALGORITHMS
from tests.fixtures.record_links import FOLDER
from tests.fuzz import columns, uploads
from tests.fuzz.store import TEST_SET

# Generated values of these fields are dropped.
ROW_FIELDS = {
    *("y_true", "y_pred", "y_score", "y_proba", "confusion_matrix", "labels", "positive_label"),
    *("X", "records", "y", "feature_names", "categorical", "sample_weight", "groups"),
    *("slices", "cross_slices", "dataset", "ids", "times", "reference"),
    *("strata", "judge", "current"),
}
FEATURE_NAMES = ("amount", "地区", "$a_{$", "<i>", "x1")
COMMON_METRICS = ("accuracy", "f1", "recall", "precision", "roc_auc", "balanced_accuracy", "mcc")
_STEPS = ("resampling", "calibrate", "threshold_objective", "threshold_costs", "seed", "name")


class Filler:
    """Each public method takes a body without its rows, and adds them."""

    def __init__(self, rng, store):
        self.rng, self.store = rng, store
        self.n, self.classes = columns.row_count(rng), columns.classes(rng)

    def _chance(self, share):
        return self.rng.random() < share

    def _labels(self):
        return columns.labels(self.rng, self.classes, self.n)

    def _metric(self):
        return self.rng.choice(COMMON_METRICS if self._chance(0.6) else self.store.metrics)

    def _name_scores(self, body):
        for container, key in list(columns.places(body)):
            if key in ("metric", "objective", "threshold_objective") and container[key] is not None:
                container[key] = self._metric()
        if body.get("metrics"):
            body["metrics"] = list(dict.fromkeys(self._metric() for _ in body["metrics"][:3]))

    def _sample(self, body):
        if self._chance(0.35):
            body["sample_weight"] = columns.weights(self.rng, self.n)
        if self._chance(0.2):
            body["groups"] = columns.groups(self.rng, self.n)
        elif "strata" in self._generated:
            body["strata"] = columns.groups(self.rng, self.n)
            body["sample_weight"] = [1 + 7 * each for each in body["strata"]]

    def _name_classes(self, body):
        if self._chance(0.4):
            body["labels"] = self.rng.sample(self.classes, len(self.classes))
        if self._chance(0.7 if len(self.classes) == 2 else 0.1):
            body["positive_label"] = self.rng.choice(self.classes)

    def _assess(self, body):
        self._sample(body)
        if self._chance(0.4):
            body["slices"] = {name: columns.feature(self.rng, self.n, False) for name in "ab"}
            if self._chance(0.3):
                body["cross_slices"] = [["a", "b"]]
        for gate in body.get("gates") or ():
            gate["slice"] = "a" if "slices" in body and self._chance(0.5) else None

    def _outputs(self):
        outputs = {
            "y_pred": self._labels(),
            "y_proba": columns.probabilities(self.rng, self.n, len(self.classes)),
        }
        if len(self.classes) <= 2:
            outputs["y_score"] = columns.numbers(self.rng, self.n)
        names = self.rng.sample(list(outputs), self.rng.choice((1, 1, 1, 2)))
        return {name: outputs[name] for name in names}

    def _use_dataset(self, body, **named):
        """Now and then, in place of the rows."""
        if self._chance(0.12):
            dataset_id, table = self.store.new_dataset(self.rng)
            for field in ROW_FIELDS & body.keys():
                del body[field]
            if "y_true" in named:
                body["positive_label"] = table["y_true"][0]
            if "y_proba" in named:
                named["y_proba"] = uploads.probability_columns(table)
            extra = {name: name for name in ("sample_weight", "groups") if self._chance(0.2)}
            body["dataset"] = {"id": dataset_id, **named, **extra}

    def scoring(self, body):
        self._name_classes(body)
        if self._chance(0.1):
            matrix = [columns.weights(self.rng, len(self.classes)) for _ in self.classes]
            body |= {"confusion_matrix": matrix, "labels": self.classes}
            return
        body |= {"y_true": self._labels(), **self._outputs()}
        self._assess(body)
        output = self.rng.choice(("y_pred", "y_score", "y_proba"))
        self._use_dataset(body, y_true="y_true", slices=["region"], **{output: output})

    def run(self, body):
        """Mostly of the test set that the store's evaluation has, so that it can be compared."""
        if self._chance(0.7):
            self.n, self.classes = len(TEST_SET["ids"]), [0, 1]
            self._assess(body)
            body |= {**deepcopy(TEST_SET), **self._outputs()}
        else:
            self.scoring(body)
        body["against"] = self.rng.choice((None, "previous", "baseline", "1"))

    def stored_comparison(self, body):
        body["candidate"], body["against"] = self.rng.choice((("2", "previous"), ("baseline", "2")))
        for gate in body.get("gates") or ():
            gate.update(dict.fromkeys(("candidate", "against", "slice")))

    def comparison(self, body):
        first = None
        if self._chance(0.4):
            ref, model = self.store.ref(self.rng)
            self._features(body, {f["name"]: f["type"] == "numeric" for f in model["features"]})
            self.classes, first = model["labels"], {"name": "a", "model": ref}
        self._name_classes(body)
        self._assess(body)
        body["y_true"] = self._labels()
        body["candidates"] = [{"name": name, **self._outputs()} for name in "abc"]
        body["candidates"][0] = first or body["candidates"][0]
        for gate in body.get("gates") or ():
            del gate["slice"]
            gate["candidate"], gate["against"] = self.rng.sample("abc", 2)
            gate["margin"] = self.rng.choice((None, 0, 0.05, gate.get("margin")))

    def thresholds(self, body):
        self.classes = self.classes[:2]
        self._name_classes(body)
        self._sample(body)
        body |= {"y_true": self._labels(), "y_score": columns.numbers(self.rng, self.n)}
        self._use_dataset(body, y_true="y_true", y_score="y_score")

    def plan(self, body):
        self.n += self.rng.choice((0, 20, 200))
        self._name_classes(body)
        body |= {"n": self.rng.randint(1, self.n), **self._outputs()}
        if self._chance(0.3):
            body["judge"] = self._labels()
        if self._chance(0.3):
            body["ids"] = list(range(self.n))

    def pilot(self, body):
        self._name_classes(body)
        self._sample(body)
        body |= {"y_true": self._labels(), **self._outputs()}
        body["half_width"] = self.rng.choice((0.05, 0.2, body["half_width"]))

    def two_tables(self, body):
        numeric = {name: self._chance(0.6) for name in self.rng.sample(FEATURE_NAMES, 2)}
        for side in ("reference", "current"):
            n = columns.row_count(self.rng)
            table = {name: columns.feature(self.rng, n, is_so) for name, is_so in numeric.items()}
            body[side] = {"columns": table}
            if self._chance(0.15):
                body[side] = {"id": self.store.new_dataset(self.rng)[0]}

    def weak_slices(self, body):
        self.n += self.rng.choice((0, 60, 200))
        names = self.rng.sample(FEATURE_NAMES, self.rng.choice((1, 2, 3)))
        self._name_classes(body)
        self._sample(body)
        body |= {"y_true": self._labels(), **self._outputs()}
        self._features(body, {name: self._chance(0.6) for name in names})
        self._use_dataset(body, y_true="y_true", y_pred="y_pred")

    def regression(self, body):
        body |= {field: columns.numbers(self.rng, self.n) for field in ("y_true", "y_pred")}
        self._assess(body)

    def multilabel(self, body):
        for field in ("y_true", "y_pred"):
            body[field] = [[c for c in self.classes if self._chance(0.4)] for _ in range(self.n)]
        self._assess(body)

    def splits(self, body):
        self.n += self.rng.choice((0, 10, 20, 20))
        body["y"] = self._labels()
        cv = body.get("cv") or {}
        if cv.get("strategy") is None and cv.get("folds") is None and "cv" in body:
            body["cv"] = cv = {**cv, "folds": 2}
        if "group" in (cv.get("strategy") or ""):
            body["groups"] = columns.groups(self.rng, self.n)
        if cv.get("strategy") == "predefined":
            cv["assignments"] = [self.rng.randrange(-1, 3) for _ in range(self.n)]
        for option in ("folds", "repeats"):
            if cv.get(option) and self._chance(0.8):
                cv[option] = self.rng.choice((2, 3))

    def _features(self, body, numeric):
        """`numeric` says by name whether a feature is."""
        table = [columns.feature(self.rng, self.n, is_so) for is_so in numeric.values()]
        rows = [list(row) for row in zip(*table, strict=True)]
        if self._chance(0.5):
            body["records"] = [dict(zip(numeric, row, strict=True)) for row in rows]
        else:
            body |= {"X": rows, "feature_names": list(numeric)}

    def _suit(self, estimator, features):
        """Most generated options belong to another algorithm."""
        algorithm = estimator["algorithm"] = estimator.get("algorithm") or self.rng.choice(
            [*ALGORITHMS, "external"]
        )
        if algorithm == "external":
            name = estimator.get("name")
            estimator.clear()
            estimator |= {"algorithm": algorithm, "name": name, **self._outputs()}
            return
        for option in estimator.keys() - {"algorithm", *_STEPS, *ALGORITHMS[algorithm].options}:
            del estimator[option]
        if estimator.get("priors") is not None:
            (shares,) = columns.probabilities(self.rng, 1, len(self.classes))
            estimator["priors"] = self.rng.choice(("empirical", "uniform", shares))
        if estimator.get("weights") is not None:
            estimator["weights"] = columns.weights(self.rng, features)
        if "n_estimators" in ALGORITHMS[algorithm].options:
            estimator["n_estimators"] = self.rng.choice((1, 3))
        if algorithm == "hist_gradient_boosting":
            estimator["max_iter"] = self.rng.choice((1, 3))

    def training(self, body):
        names = self.rng.sample(FEATURE_NAMES, self.rng.choice((1, 2, 3)))
        self.splits(body)
        self._features(body, {name: self._chance(0.7) for name in names})
        self._name_classes(body)
        if self._chance(0.35):
            body["sample_weight"] = columns.weights(self.rng, self.n)
        if self._chance(0.1):
            body["categorical"] = names[:1]
        if "estimators" in body:
            body["estimators"] = [
                {**estimator, "name": f"e{i}"} for i, estimator in enumerate(body["estimators"][:3])
            ]
        else:
            body["estimator"] = body.get("estimator") or {}
        for estimator in body.get("estimators") or [body["estimator"]]:
            self._suit(estimator, len(names))
        self._use_dataset(body, target="y_true", features=["region", "amount"])

    def prediction(self, body):
        body["model"], model = self.store.ref(self.rng)
        self._features(body, {f["name"]: f["type"] == "numeric" for f in model["features"]})

    def batch_prediction(self, body):
        self.prediction(rows := {})
        names = rows.get("feature_names")
        records = rows.get("records") or [dict(zip(names, row, strict=True)) for row in rows["X"]]
        body |= {"model": rows["model"], "dataset": {"id": self.store.dataset_of(records)}}
        body["keep"] = self.rng.sample(list(records[0]), self.rng.randrange(2))

    def document(self, body):
        """An export, with generated notes and a number or two changed."""
        notes = {k: v for k, v in body.items() if k in ("name", "tags", "warnings", "validation")}
        body.clear()
        body |= self.store.export(self.rng) | notes
        found = [(c, k) for c, k in columns.places(body["parameters"]) if type(c[k]) is float]
        for container, key in self.rng.sample(found, self.rng.randrange(3)):
            container[key] = self.rng.choice(columns.EXTREMES)

    def link(self, body):
        """The server lists no other prefix than the folder, and so reads nothing else."""
        if self._chance(0.7):
            tail = self.rng.choice(("", "", "", "/", "/..", "-old", f"/{body['url']}"))
            body["url"] = f"{self.rng.choice(('', 'file://'))}{FOLDER}/may{tail}"

    def webhook(self, body):
        """The server lists no other prefix than its receiver, and so calls nothing else."""
        if self._chance(0.7):
            tail = self.rng.choice(("", "/", "/a?b=c", "/..", f"/{body['url']}"))
            body["url"] = self.store.receiver_url + tail

    def alias(self, body):
        body["version"] = 1

    def baseline(self, body):
        body["version"] = "1"

    def monitor(self, body):
        self._name_classes(body)
        body["labels"] = self.classes

    def _ids(self, body):
        monitor = self.store.choose_monitor(self.rng)
        self.classes = monitor["labels"]
        body["ids"] = [self.rng.randrange(100) for _ in range(self.n)]
        return monitor

    def truth_batch(self, body):
        self._ids(body)
        body["y_true"] = self._labels()

    def prediction_batch(self, body):
        output, now = self._ids(body)["output"], datetime.now(UTC)
        while output not in (outputs := self._outputs()):
            pass
        ages = (timedelta(days=self.rng.choice((0, 1, 2, 100))) for _ in range(self.n))
        body |= {output: outputs[output], "times": [(now - age).isoformat() for age in ages]}
        body["slices"] = {"a": columns.feature(self.rng, self.n, False)}
        body["records"] = [{"x1": each} for each in columns.feature(self.rng, self.n, True)]

    def erasure(self, body):
        self._ids(body)

    def fill(self, schema_name, generated):
        body = {field: value for field, value in generated.items() if field not in ROW_FIELDS}
        self._generated = set(generated)
        self._name_scores(body)
        _FILLS[schema_name](self, body)
        if self._chance(0.15):
            columns.spoil(self.rng, body)
        return body


_FILLS = {
    "MetricsRequest": Filler.scoring,
    "RunRequest": Filler.run,
    "RunCompareRequest": Filler.stored_comparison,
    "BaselineRequest": Filler.baseline,
    "CompareRequest": Filler.comparison,
    "ThresholdRequest": Filler.thresholds,
    "CalibrationRequest": Filler.thresholds,
    "PlanRequest": Filler.plan,
    "NeededRequest": Filler.pilot,
    "DriftRequest": Filler.two_tables,
    "WeakSlicesRequest": Filler.weak_slices,
    "RegressionRequest": Filler.regression,
    "MultilabelRequest": Filler.multilabel,
    "SplitsRequest": Filler.splits,
    "CvRequest": Filler.training,
    "CvCompareRequest": Filler.training,
    "TrainRequest": Filler.training,
    "PredictRequest": Filler.prediction,
    "BatchPredictRequest": Filler.batch_prediction,
    "ModelDocument": Filler.document,
    "LinkRequest": Filler.link,
    "WebhookRequest": Filler.webhook,
    "AliasRequest": Filler.alias,
    "MonitorRequest": Filler.monitor,
    "PredictionBatch": Filler.prediction_batch,
    "TruthBatch": Filler.truth_batch,
    "Erasure": Filler.erasure,
}
