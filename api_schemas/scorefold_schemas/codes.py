"""The codes of errors and warnings. On the wire they are plain text, as the set may grow."""

from enum import StrEnum, auto
from typing import Any, Self

# The status of an answer that has warnings.
WARNING = 200


class Code(StrEnum):
    """Each member is declared with the HTTP statuses that it comes with, and then its meaning."""

    statuses: tuple[int, ...]
    meaning: str

    def __new__(cls, value: str, *traits: Any) -> Self:
        code = str.__new__(cls, value)
        code._value_ = value
        code.statuses, code.meaning = traits[:-1], traits[-1]
        return code

    # fmt: off
    ABSENT_CLASS = auto(), WARNING, (
        "A class has no rows, so it is left out of averages, or is never predicted."
    )
    ALIAS_MOVED = auto(), 409, "The alias does not point to `expected_version`."
    ALIAS_NOT_FOUND = auto(), 404, "The model has no such alias."
    AMBIGUOUS_FILE = auto(), 422, (
        "The file can be [read in several ways](methods/inputs.md#reading-a-text-file)."
    )
    APPEND_ONLY_KEY = auto(), 403, (
        "The key has the role `append`, which only adds runs, feeds monitors, scores and predicts."
    )
    ASSUMED_ENCODING = auto(), WARNING, (
        "The file is not Unicode, and was read in the encoding that the message names. "
        "`encoding` overrides it."
    )
    ASSUMES_CALIBRATION = auto(), WARNING, (
        "An estimate rests on earlier windows alone, as a predicted class has under 5 fair "
        "labels."
    )
    BAD_REQUEST = auto(), 400, "The web framework refused the request for a reason not listed here."
    BEYOND_GAUSSIAN_NB = auto(), WARNING, (
        "`gaussian_nb` met categories or missing values, and did as `nb` does."
    )
    BODY_TOO_LARGE = auto(), 413, "A JSON body is past `SCOREFOLD_MAX_BODY_BYTES`."
    CALIBRATION_CHANGED = auto(), WARNING, (
        "A window's labels contradict what earlier windows foretell of them."
    )
    CALLER_GONE = auto(), 408, (
        "The caller hung up before its answer. Only logs and telemetry see this."
    )
    CATCHING_UP = auto(), 503, (
        "A monitor has many windows to score. Ask again, and it goes on where it stopped."
    )
    CATEGORIES_AS_NUMBERS = auto(), WARNING, (
        "Python only: a column of numbers has a category dtype, which a server cannot see. Name"
        " it in `categorical`."
    )
    CATEGORY_RESPELLED = auto(), WARNING, (
        "A category differs from one of training's only in form, and was taken for it."
    )
    CLUSTER_UNAVAILABLE = auto(), 503, (
        "Dask has no scheduler, no running worker, or one with other versions."
    )
    COLUMN_IN_BOTH = auto(), WARNING, (
        "Both tables of a join have the truth's column. The joined one's was used."
    )
    CONFLICTING_FIELDS = auto(), 422, (
        "Two fields exclude or contradict each other, as `X` and `records` do."
    )
    CONFLICTING_OUTPUTS = auto(), 422, (
        "A batch has other kinds of prediction than the monitor's rows have."
    )
    CONSTANT_FEATURE = auto(), WARNING, (
        "A feature has fewer than two distinct values, and was dropped."
    )
    CONSTANT_PREDICTIONS = auto(), WARNING, (
        "One class is always predicted, so `matthews_corrcoef` counts as 0."
    )
    CONSTANT_TARGET = auto(), WARNING, (
        "`y_true` is constant, so `r2` and `explained_variance` count as 1 or 0."
    )
    CROSS_SITE_REQUEST = auto(), 403, (
        "Another site's page made a browser call the service without a key."
    )
    DATASET_CHANGED = auto(), 409, (
        "A part of a folder was added, removed or rewritten since it was listed."
    )
    DATASET_NOT_FOUND = auto(), 404, "No dataset has this id."
    DEFAULT_TRUTH = auto(), WARNING, "Rows that got no truth in time count as `default_y_true`."
    DIFFERENT_ROWS = auto(), WARNING, (
        "Candidates that skip their non-answers are compared on different rows."
    )
    DIFFERING_TRUTH = auto(), 422, "Rows that are paired differ in their truth, weight or group."
    DOUBTFUL_FEATURE = auto(), WARNING, (
        "A feature that was searched looks like an id, the truth or an output."
    )
    DUPLICATE_CATEGORY = auto(), 422, "An imported model lists a category twice."
    DUPLICATE_FEATURE = auto(), 422, "A feature is named twice."
    DUPLICATE_KEY = auto(), 422, "An id, or the key of a join, is in two rows of one table."
    DUPLICATE_LABEL = auto(), 422, "A label is repeated in `labels`, or within a multilabel row."
    DUPLICATE_NAME = auto(), 422, "A name that must be unique, such as a candidate's, is repeated."
    EMPTY_INPUT = auto(), 422, (
        "There are no rows, columns or labels to work on, or every weight is 0."
    )
    EVALUATION_NOT_FOUND = auto(), 404, "No evaluation has this name."
    EXTRA_FEATURE = auto(), WARNING, "Columns that are no features of the model were ignored."
    FEATURE_LOOKS_LIKE_ID = auto(), 422, WARNING, (
        "The table has no feature but an id. As a warning: A column counts the rows or is an "
        "id, and was left out unless asked for."
    )
    FEATURE_NOT_SEARCHED = auto(), WARNING, (
        "A column is constant, or looks like an id, the truth or an output."
    )
    FEW_RESAMPLES = auto(), WARNING, (
        "`resamples` is too low for steady bootstrap bounds at this `level`."
    )
    FILE_TOO_LARGE = auto(), 413, (
        "A file is past `SCOREFOLD_MAX_FILE_BYTES`, as sent or once unpacked."
    )
    FITTED_WITHOUT_WEIGHTS = auto(), 422, WARNING, (
        "Python only: `sample_weight` cannot reach the fit of your classifier, so only its "
        "scores would be weighted."
    )
    FOLD_LACKS_CLASS = auto(), WARNING, (
        "Some test folds have no row of a class. Means cover the defined scores."
    )
    FRACTIONAL_COUNTS = auto(), 422, WARNING, (
        "Each row or column of `confusion_matrix` sums to 1 or 100. As a warning: It holds "
        "fractions."
    )
    FUTURE_TIMES = auto(), WARNING, (
        "Times are over 15 minutes ahead, as when a local time is sent as UTC."
    )
    GROUPS_NOT_USED = auto(), 422, WARNING, (
        "Training cannot read its `groups`. As a warning: Training [could not use its "
        "groups](models.md#groups), or had no need to."
    )
    IDEMPOTENCY_KEY_REUSED = auto(), 409, (
        "The `Idempotency-Key` came with a different request before."
    )
    IMPOSSIBLE_SPLIT = auto(), 422, "The rows cannot be split into the folds that `cv` asks for."
    INCOMPARABLE_RUNS = auto(), 422, (
        "A run has no rows, or its scores are of another class than the other run's."
    )
    INCOMPLETE_BODY = auto(), 400, 408, (
        "The body was cut short (400). Or a file or a large body stalled for 30 seconds, or "
        "kept below 10,000 bytes a second (408)."
    )
    INDEX_LEFT_OUT = auto(), WARNING, (
        "A stored index, or a column of row names, was not used as a feature."
    )
    INDICATOR_ROWS = auto(), 422, WARNING, "Multilabel rows look like 0/1 indicators."
    INFEASIBLE = auto(), WARNING, "No threshold keeps the constraints."
    INTERNAL_ERROR = auto(), 500, "A bug. The log has it under the answer's `X-Request-ID`."
    INVALID_CELL = auto(), 422, "A feature's value is not a number, a string, a boolean or `null`."
    INVALID_CSRF_TOKEN = auto(), 403, (
        "A browser sent a change without the token of the page that it came from."
    )
    INVALID_FIELD = auto(), 422, "A field has the wrong type, or a value that it does not take."
    INVALID_GZIP = auto(), 400, "The body is marked as gzip, but is not whole, valid gzip."
    INVALID_ID = auto(), 422, "An id is not an integer, or text of 1 to 200 bytes."
    INVALID_JSON = auto(), 400, "The body is not valid JSON. `NaN` and `Infinity` are not JSON."
    INVALID_KEY = auto(), 401, "The API key is not one of this service's."
    INVALID_LABEL = auto(), 422, (
        "A value cannot be a [label](scoring.md#labels-and-weights), as `null` or 0.5 cannot."
    )
    INVALID_SETTING = auto(), 422, (
        "A `SCOREFOLD_*` setting is wrong, so the server or command does not start."
    )
    INVALID_STRATA = auto(), 422, "The weights do not fit their `strata`, or are of two plans."
    INVALID_TIME = auto(), 422, "A time is not in RFC 3339, or has no zone."
    JOB_ABANDONED = auto(), 503, (
        "The job's server died, or lost the database, and no attempt is left."
    )
    JOB_CANCELLED = auto(), 409, "The job was cancelled, so it has no result."
    JOB_FAILED = auto(), 409, "The job failed, so it has no result. Its `error` says why."
    JOB_FINISHED = auto(), 409, "The job has succeeded or failed, so it cannot be cancelled."
    JOB_NOT_FINISHED = auto(), 409, (
        "The job is still queued or running. Poll it until it has succeeded."
    )
    JOB_NOT_FOUND = auto(), 404, "No job has this id, or the job has expired."
    KEY_EXISTS = auto(), 409, "A key of that name is in use."
    KEY_NOT_FOUND = auto(), 404, "No key of that name is in use."
    LABEL_LOOKS_MISSING = auto(), 422, WARNING, (
        "A class is called `NA` or the like, or is a number such as -100 that marks rows to "
        "skip."
    )
    LABELS_DIFFER_IN_FORM = auto(), 422, WARNING, (
        "The truth has two spellings of a class. As a warning: Labels were read in a class's "
        "spelling, or slices differ only in form."
    )
    LEFT_OUT = auto(), WARNING, (
        "A report lacks the intervals or curves that it would add. The message says why."
    )
    LENGTH_MISMATCH = auto(), 422, "A list does not have one entry for each row, feature or class."
    LIMIT_EXCEEDED = auto(), 422, (
        "The request is past a [limit](http.md#limits), which `detail` names."
    )
    LINK_NOT_ALLOWED = auto(), 403, (
        "The folder is under no prefix that the operator lists for the project."
    )
    LOGITS_LOOK_LIKE_PROBABILITIES = auto(), 422, WARNING, (
        "`y_proba_are` says logits, but every row is within [0, 1] and sums to 1."
    )
    LOSES_TO_CONSTANT = auto(), WARNING, (
        "In [validation](models.md#validation), the model's log loss is worse than that of "
        "always answering with the class shares."
    )
    LOSES_TO_NB = auto(), WARNING, (
        "The model is clearly behind plain `nb` in [validation](models.md#validation)."
    )
    MANY_CATEGORIES = auto(), WARNING, (
        "`ga2m` or a standard estimator took the rarer categories as missing."
    )
    MANY_FEATURES = auto(), WARNING, "`ga2m` used only the features that tell most by themselves."
    MEMORY_LIMIT_EXCEEDED = auto(), 422, "The work was stopped at `SCOREFOLD_MAX_WORKER_BYTES`."
    METHOD_NOT_ALLOWED = auto(), 405, (
        "The route does not take this method. `Allow` lists those that it takes."
    )
    MISALIGNED_INDEX = auto(), 422, "Python only: two pandas objects have different indexes."
    MISCALIBRATED = auto(), WARNING, (
        "The probabilities expect under a third of the positives that there are, or over three "
        "times as many."
    )
    MISSING_FEATURE = auto(), 422, (
        "The rows to classify lack a feature that the model was trained on."
    )
    MISSING_FIELD = auto(), 422, "A field that is needed was not sent."
    MISSING_KEY = auto(), 401, (
        "The service has keys, and no `Authorization: Bearer <key>` was sent."
    )
    MISSING_NOT_COUNTED = auto(), WARNING, (
        "A linked folder's footers do not count a column's missing values."
    )
    MIXED_FEATURE_TYPES = auto(), 422, (
        "A column mixes types, such as numbers and a stray word or unit. Name it in "
        "`categorical`, or, for a file, list the word in `null_values`."
    )
    MIXED_LABEL_TYPES = auto(), 422, (
        "Labels, or a slicing's values, mix types, such as text and numbers."
    )
    MODEL_IN_USE = auto(), 409, (
        "An alias points to the version to delete. Move or delete the alias first."
    )
    MODEL_NOT_FOUND = auto(), 404, "No model has this id, name or version."
    MONITOR_HAS_ROWS = auto(), 409, (
        "The monitor's stored rows cannot take this change of its definition."
    )
    MONITOR_NOT_FOUND = auto(), 404, "No monitor has this name."
    NEEDS_A_SERVER = auto(), 422, (
        "Python only: a call without a `Client` names a stored model or dataset."
    )
    NEGATIVE_VALUE = auto(), 422, "A weight or a count is below 0."
    NOTHING_GAINED = auto(), WARNING, (
        "On the score that it names, this plan of labels is no better than a random sample."
    )
    NO_EFFECT = auto(), 422, (
        "An option would change nothing, given the other options or the file's format."
    )
    NO_FEATURES = auto(), WARNING, (
        "No feature was kept, so the model answers with its class priors."
    )
    NO_GAIN = auto(), WARNING, "Cross-fitted, recalibration does not lower `log_loss`."
    NO_INTERVAL = auto(), WARNING, (
        "`max_error` has no interval, as a sample says nothing of larger errors; or a monitor's"
        " window is too large to resample, or its estimate has too little recent truth."
    )
    NO_SHARED_LABELS = auto(), 422, WARNING, (
        "The truth and the predictions code the classes differently. As a warning: They share "
        "no label, perhaps by chance."
    )
    NO_SIGNAL = auto(), WARNING, (
        "The default model's features said nothing of rows that were left out, so its "
        "probabilities are the class shares."
    )
    NO_TEST = auto(), WARNING, (
        "A difference has no valid test, as with an undefined score or a single split."
    )
    NO_THRESHOLD = auto(), WARNING, (
        "`y_score` is not within [0, 1], so label scores need a `threshold`."
    )
    NO_WEAK_SLICE = auto(), WARNING, (
        "No [weak slice](slices.md#weak-slices) was confirmed. It says what could be missed."
    )
    NOT_A_CLASSIFIER = auto(), 422, WARNING, (
        "Python only: an estimator is no classifier, or a part that learned from labels is "
        "frozen, so that no fold would refit it."
    )
    NOT_A_NUMBER = auto(), 422, "A value that must be a finite number is not one."
    NOT_A_ROW = auto(), 422, "A row is not a list, or a record is not an object."
    NOT_ASCENDING = auto(), 422, "Values of an imported model that must ascend do not."
    NOT_BINARY = auto(), 422, (
        "`y_score`, or an option for two classes, came with another number of classes."
    )
    NOT_CONVERGED = auto(), WARNING, (
        "A fit did not converge in some folds. Raise `max_iter`, or lower `C`."
    )
    NOT_VALIDATED = auto(), WARNING, (
        "Rows or groups do not allow [validation](models.md#validation)."
    )
    NOTHING_TO_COMPARE = auto(), WARNING, (
        "A run is its evaluation's first, so it has no comparison, and no paired gate was judged."
    )
    NUMBERS_AS_TEXT = auto(), 422, WARNING, (
        "A feature holds many amounts in quotes. As a warning: A feature holds a few numbers in"
        " quotes, which were taken as categories."
    )
    ONE_CLASS = auto(), 422, (
        "The rows hold one class, and training or choosing a threshold needs two."
    )
    OPTIMISTIC_THRESHOLD = auto(), WARNING, (
        "The threshold breaks a constraint on rows that did not choose it."
    )
    OUT_OF_RANGE = auto(), 422, (
        "A number is outside its range, or a row of `y_proba` does not sum to 1."
    )
    OVERLOADED = auto(), 503, (
        "The queue of requests, of jobs or of a monitor's batches is full, or no worker came "
        "free in time."
    )
    PARTIAL_TRUTH = auto(), WARNING, (
        "Some of a window's or a reference's rows have no truth, and are not scored."
    )
    PARTLY_CROSS_FITTED = auto(), WARNING, (
        "With some folds held out, no threshold kept the constraints."
    )
    PARTS_DIFFER = auto(), 422, "The parts of a folder have different columns, types or partitions."
    POOLED_SCORES = auto(), WARNING, (
        "Under `leave_one_out`, `mean` holds the pooled scores and `std` is `null`."
    )
    POSITIVE_LABEL_CHANGED = auto(), 422, WARNING, (
        "An alias would move to a version with another positive class. As a warning: A new "
        "version has another positive class."
    )
    POSITIVE_LABEL_KEPT = auto(), WARNING, (
        "A new version took its name's positive class, where the default would be another."
    )
    PREDICTIONS_OFF_FOLDS = auto(), 422, WARNING, (
        "An `external` estimator's predictions seem to be listed fold after fold, or copied "
        "from one repeat to another."
    )
    PREVIOUS_FAILED = auto(), WARNING, "The run before this one did not pass its gates."
    RAGGED_ROWS = auto(), 422, "A row has too few or too many values."
    RARE_CATEGORIES = auto(), WARNING, (
        "Only a feature's commoner categories were searched for weak slices."
    )
    READ_ONLY_KEY = auto(), 403, (
        "The key is read-only, and the request would change what is stored."
    )
    REFERENCE_DIFFERS = auto(), WARNING, (
        "A monitor's reference is cut or scaled otherwise than its rows."
    )
    REPEATED_IDS = auto(), WARNING, (
        "Rows of one batch repeat an id, with its version and time. The last counts."
    )
    REPEATED_ROWS = auto(), 422, WARNING, (
        "Rows were copied, as by oversampling, so folds would test rows that they trained on."
    )
    REUSED_IDS = auto(), WARNING, (
        "The monitor's ids are scored more than once, and the batch has no `times` to tell "
        "which prediction is meant."
    )
    ROUGH_INTERVAL = auto(), WARNING, (
        "Too few rows or groups, in all or in some classes, to rely on intervals."
    )
    ROUGH_TEST = auto(), WARNING, (
        "The test of `ks` or `ece` can raise more false alarms than its level says."
    )
    ROUTE_NOT_FOUND = auto(), 404, "No route has this path."
    ROWS_DROPPED = auto(), WARNING, (
        "Under `missing: \"drop\"`, rows that lack truth or prediction were left out."
    )
    RUN_EXISTS = auto(), 409, WARNING, (
        "The version has other rows. As a warning: It has these, and was stored with other options."
    )
    RUN_NOT_FOUND = auto(), 404, "The evaluation has no such version, or no baseline."
    RUNS_LEFT_OUT = auto(), WARNING, "Some runs are not on the leaderboard. The message says why."
    SCALE_CHANGED = auto(), WARNING, (
        "A batch's `y_score` leaves [0, 1], where the monitor's earlier ones were."
    )
    SCORED_ON_TRAINING_DATA = auto(), WARNING, (
        "The model was trained on these rows, or some of them, so no gate on it can pass."
    )
    SCORES_CONTRADICT_PREDICTIONS = auto(), 422, WARNING, (
        "The scores look like the predicted class's confidence, or fit `y_pred` in another "
        "order. As a warning: No cut of the scores comes near `y_pred`."
    )
    SCORES_LOOK_INVERTED = auto(), 422, WARNING, (
        "A name, `y_pred` or another order of columns shows the scores to be another class's. "
        "As a warning: The scores rank the truth backwards beyond chance."
    )
    SHAPE_MISMATCH = auto(), 422, "A matrix does not have one column for each class or feature."
    SHARE_LINK_NOT_FOUND = auto(), 404, "The share link has expired, was revoked, or never was."
    SHUTTING_DOWN = auto(), 503, (
        "The server is stopping, and the request outlasted `SCOREFOLD_DRAIN_SECONDS`."
    )
    SKIPPED_LINES = auto(), WARNING, (
        "Lines above the table were skipped as a title. `skip_rows` overrides it."
    )
    SMALL_REFERENCE = auto(), WARNING, (
        "A monitor's reference has too few rows of a class or a slice for a close bound."
    )
    SMALL_SAMPLE = auto(), WARNING, (
        "There are so few rows that a feature of pure noise would look useful; for the default "
        "model, under 25 in a class."
    )
    SMALL_SLICE = auto(), WARNING, "A [slice](slices.md#slices) is too small to judge."
    STALE_STATUS = auto(), WARNING, "A monitor's `status` has waited over 15 minutes for a refresh."
    STORAGE_MISCONFIGURED = auto(), 500, (
        "S3 refuses the service's key, region or bucket, or its certificate is not trusted. "
        "`detail` says what to check."
    )
    STORAGE_UNAVAILABLE = auto(), 503, (
        "The database or S3 is down, a disk is full, or a stored thing is unreadable. `detail` "
        "says what to check."
    )
    STRAY_PREDICTIONS = auto(), 422, WARNING, (
        "Predictions are sentences among short labels, or a mark such as 99 off an ordered "
        "scale. As a warning: Several predicted labels, or a common one, never occur in the "
        "truth; or one lies far off an ordered scale. They may be [no "
        "answers](scoring.md#abstentions)."
    )
    STRAY_TEXT = auto(), WARNING, (
        "In a preview: a column of numbers holds a word. The message has its line."
    )
    TARGET_AMONG_FEATURES = auto(), 422, WARNING, (
        "A feature has exactly one value for each class, as a copy of the target has."
    )
    TARGET_NOT_EMPTY = auto(), 409, "`scorefold migrate` found other data where it was to copy to."
    THRESHOLD_NOT_A_PROBABILITY = auto(), 422, WARNING, (
        "`threshold` looks like a probability, and the scores like percentages. As a warning: "
        "`threshold` looks like a probability, but `y_score` is none."
    )
    THRESHOLD_UNUSED = auto(), WARNING, (
        "A batch has `y_pred`, which the monitor's `threshold` does not change."
    )
    TIME_LIMIT_EXCEEDED = auto(), 422, (
        "The work was stopped at `SCOREFOLD_MAX_REQUEST_SECONDS`, or an attempt at a job at "
        "`SCOREFOLD_MAX_JOB_SECONDS`. `detail` names the job route, if there is one."
    )
    TOO_FEW_ROWS = auto(), 422, (
        "Too few rows or groups for the [inner folds](methods/estimators.md#inner-folds)."
    )
    TOO_LITTLE_TO_SEARCH = auto(), WARNING, (
        "There are too few rows, groups or features to find weak slices."
    )
    TRAINING_LACKS_CLASS = auto(), WARNING, (
        "A model or some training folds had no row of a class to learn from."
    )
    TRUTH_AS_OUTPUT = auto(), 422, WARNING, (
        "One column was named both as the truth and as a model's output."
    )
    UNCOMPUTED_FORMULA = auto(), 422, (
        "A column that is used has an xlsx formula that was never computed."
    )
    UNDEFINED_RESAMPLES = auto(), WARNING, (
        "A score is undefined in some resamples, which were left out."
    )
    UNDEFINED_SCORE = auto(), WARNING, (
        "A score is `null`, overall or in some folds. The message says why."
    )
    UNEVEN_TRUTH = auto(), 422, WARNING, (
        "A reference's labelled rows are no fair sample of its rows. As a warning: A window's "
        "labelled rows are no fair sample, so biased scores are null and it is not judged."
    )
    UNKNOWN_CANDIDATE = auto(), 422, "A gate names no candidate of the request."
    UNKNOWN_COLUMN = auto(), 422, "The file or dataset has no column of this name."
    UNKNOWN_FEATURE = auto(), 422, "An option names a feature that the table lacks."
    UNKNOWN_FIELD = auto(), 422, "The request has a field that the route does not take."
    UNKNOWN_HOST = auto(), 403, (
        "There are no keys, and `SCOREFOLD_ALLOWED_HOSTS` does not list this `Host`."
    )
    UNKNOWN_LABEL = auto(), 422, "A label, or `positive_label`, is not among the classes."
    UNKNOWN_METRIC = auto(), 422, (
        "No score has this name, or it cannot be computed from what was sent."
    )
    UNKNOWN_SLICE = auto(), 422, "A gate, a cross or a query names a slicing that was not sent."
    UNLABELLED_ROWS = auto(), 422, (
        "Rows that a plan drew have no label, or are absent. `missing` can leave them out."
    )
    UNMATCHED_ROWS = auto(), 422, WARNING, (
        "No row of a join has a partner, or some keys differ only in spelling, such as 007 and "
        "7. As a warning: Rows without a partner in a join were left out."
    )
    UNMATCHED_TRUTH = auto(), WARNING, (
        "Some truths have no prediction with their id and time, and are dropped after "
        "`open_days`."
    )
    UNNAMED_COLUMN = auto(), WARNING, "A column of the file has no name, and was given one."
    UNNAMED_MODEL = auto(), 422, (
        "Command line only: an alias was asked for on a model that has no name."
    )
    UNNORMALISED_PROBABILITIES = auto(), WARNING, (
        "A row of `y_proba` sums to nearly 1, and was scored as sent."
    )
    UNRANKED_ROWS = auto(), WARNING, (
        "Rows have no scores: `worst_rows` lists the first mistakes, or ranking scores cover "
        "only the answered rows."
    )
    UNREACHED_PRECISION = auto(), WARNING, (
        "No threshold has the precision that a score's name asks for, so its recall is 0."
    )
    UNREADABLE_FILE = auto(), 422, (
        "The file is damaged, cut short or in a format that is not read, or has an open "
        "quotation mark, invalid JSON or a wrong encoding."
    )
    UNSEEN_CATEGORY = auto(), WARNING, (
        "Rows hold a category that training never saw. That feature was skipped."
    )
    UNSUITABLE_ESTIMATOR = auto(), 422, (
        "This algorithm cannot be stored, or cannot take these rows."
    )
    UNSUPPORTED_COLUMN = auto(), 422, WARNING, (
        "A column that is used has a type that cannot be, such as bytes. As a warning: A column"
        " of bytes, durations or irregular objects was left out."
    )
    UNSUPPORTED_ENCODING = auto(), 415, (
        "`Content-Encoding` is neither absent, `identity` nor `gzip`."
    )
    UNSUPPORTED_MEDIA_TYPE = auto(), 415, (
        "JSON came with another `Content-Type`, or a file came as a form."
    )
    UNUSABLE_PATH = auto(), 422, (
        "A file or folder cannot be read, written or used, or belongs to a table format such as"
        " Delta or Iceberg."
    )
    WEBHOOK_NOT_ALLOWED = auto(), 403, (
        "The URL is under no prefix that the operator lists for the project."
    )
    WEBHOOK_NOT_FOUND = auto(), 404, "No webhook has this id."
    WORKER_DIED = auto(), 503, (
        "The process doing this work died, or could not start. Other work goes on."
    )
    WRONG_TYPE = auto(), 422, "`NaiveBayesClassifier` only: `categorical` is not a list."
    ZERO_DIVISION = auto(), WARNING, (
        "A ratio [divides by zero](scoring.md#undefined-scores), and has a stand-in."
    )
    ZERO_WIDTH_INTERVAL = auto(), WARNING, (
        "No fold or resample changed a score, so its interval is too narrow."
    )
