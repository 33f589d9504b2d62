"""What each code means, in one line of docs/codes.md. The tests hold these to the source."""

ERRORS = {
    "alias_moved": "The alias does not point to `expected_version`.",
    "alias_not_found": "The model has no such alias.",
    "ambiguous_file": "The file can be [read in several ways](files.md#what-is-refused).",
    "append_only_key": (
        "The key has the role `append`, which only feeds monitors, scores and predicts."
    ),
    "bad_request": "The web framework refused the request for a reason not listed here.",
    "body_too_large": "A JSON body is past `SCOREFOLD_MAX_BODY_BYTES`.",
    "caller_gone": "The caller hung up before its answer. Only logs and telemetry see this.",
    "catching_up": (
        "A monitor has many windows to score. Ask again, and it goes on where it stopped."
    ),
    "cluster_unavailable": "Dask has no scheduler, no running worker, or one with other versions.",
    "conflicting_fields": "Two fields exclude or contradict each other, as `X` and `records` do.",
    "conflicting_outputs": "A batch has other kinds of prediction than the monitor's rows have.",
    "cross_site_request": "Another site's page made a browser call a service that has no keys.",
    "dataset_changed": "A part of a folder was added, removed or rewritten since it was listed.",
    "link_not_allowed": "The folder is under no prefix that the operator lists for the project.",
    "parts_differ": "The parts of a folder have different columns, types or partitions.",
    "dataset_not_found": "No dataset has this id.",
    "duplicate_category": "An imported model lists a category twice.",
    "duplicate_feature": "A feature is named twice.",
    "key_exists": "A key of that name is in use.",
    "key_not_found": "No key of that name is in use.",
    "duplicate_key": "The key of a join is in two rows of one table.",
    "duplicate_label": "A label is repeated in `labels`, or within a multilabel row.",
    "duplicate_name": "A name that must be unique, such as a candidate's, is repeated.",
    "empty_input": "There are no rows, columns or labels to work on, or every weight is 0.",
    "file_too_large": "A file is past `SCOREFOLD_MAX_FILE_BYTES`, as sent or once unpacked.",
    "idempotency_key_reused": "The `Idempotency-Key` came with a different request before.",
    "impossible_split": "The rows cannot be split into the folds that `cv` asks for.",
    "incomplete_body": (
        "The body was cut short (400). Or a file or a large body stalled for 30 seconds, or kept "
        "below 10,000 bytes a second (408)."
    ),
    "internal_error": "A bug. The log has it under the answer's `X-Request-ID`.",
    "invalid_cell": "A feature's value is not a number, a string, a boolean or `null`.",
    "invalid_field": "A field has the wrong type, or a value that it does not take.",
    "invalid_gzip": "The body is marked as gzip, but is not whole, valid gzip.",
    "invalid_id": "An id is not an integer, or text of 1 to 200 bytes.",
    "invalid_json": "The body is not valid JSON. `NaN` and `Infinity` are not JSON.",
    "invalid_key": "The API key is not one of this service's.",
    "invalid_label": "A value cannot be a [label](requests.md#labels), as `null` or 0.5 cannot.",
    "invalid_setting": "A `SCOREFOLD_*` setting is wrong, so the server or command does not start.",
    "invalid_time": "A time is not in RFC 3339, or has no zone.",
    "job_abandoned": "The job's server died, or lost the database, and no attempt is left.",
    "job_cancelled": "The job was cancelled, so it has no result.",
    "job_failed": "The job failed, so it has no result. Its `error` says why.",
    "job_finished": "The job has succeeded or failed, so it cannot be cancelled.",
    "job_not_finished": "The job is still queued or running. Poll it until it has succeeded.",
    "job_not_found": "No job has this id, or the job has expired.",
    "length_mismatch": "A list does not have one entry for each row, feature or class.",
    "limit_exceeded": "The request is past a [limit](requests.md#limits), which `detail` names.",
    "memory_limit_exceeded": "The work was stopped at `SCOREFOLD_MAX_WORKER_BYTES`.",
    "method_not_allowed": "The route does not take this method. `Allow` lists those that it takes.",
    "missing_feature": "The rows to classify lack a feature that the model was trained on.",
    "missing_field": "A field that is needed was not sent.",
    "missing_key": "The service has keys, and no `Authorization: Bearer <key>` was sent.",
    "mixed_feature_types": (
        "A column mixes types, such as numbers and a stray word or unit. Name it in `categorical`, "
        "or, for a file, list the word in `null_values`."
    ),
    "mixed_label_types": "Labels, or a slicing's values, mix types, such as text and numbers.",
    "model_in_use": "An alias points to the version to delete. Move or delete the alias first.",
    "model_not_found": "No model has this id, name or version.",
    "monitor_has_rows": "The monitor's stored rows cannot take this change of its definition.",
    "monitor_not_found": "No monitor has this name.",
    "negative_value": "A weight or a count is below 0.",
    "no_effect": "An option would change nothing, given the other options or the file's format.",
    "not_a_number": "A value that must be a finite number is not one.",
    "not_a_row": "A row is not a list, or a record is not an object.",
    "not_ascending": "Values of an imported model that must ascend do not.",
    "not_binary": "`y_score`, or an option for two classes, came with another number of classes.",
    "one_class": "The rows hold one class, and training or choosing a threshold needs two.",
    "out_of_range": "A number is outside its range, or a row of `y_proba` does not sum to 1.",
    "overloaded": (
        "The queue of requests, of jobs or of a monitor's batches is full, or no worker came free "
        "in time."
    ),
    "ragged_rows": "A row has too few or too many values.",
    "read_only_key": "The key is read-only, and the request would change what is stored.",
    "route_not_found": "No route has this path.",
    "shape_mismatch": "A matrix does not have one column for each class or feature.",
    "shutting_down": "The server is stopping, and the request outlasted `SCOREFOLD_DRAIN_SECONDS`.",
    "storage_unavailable": (
        "The database or S3 is down, a disk is full, or a stored thing is unreadable. `detail` "
        "says what to check."
    ),
    "target_not_empty": "`scorefold migrate` found other data where it was to copy to.",
    "time_limit_exceeded": (
        "The work was stopped at `SCOREFOLD_MAX_REQUEST_SECONDS`, or an attempt at a job at "
        "`SCOREFOLD_MAX_JOB_SECONDS`. `detail` names the job route, if there is one."
    ),
    "too_few_rows": "Too few rows or groups for the [inner folds](estimators.md#inner-folds).",
    "uncomputed_formula": "A column that is used has an xlsx formula that was never computed.",
    "uneven_truth": "A reference has its truth for more of one predicted class than of another.",
    "unknown_candidate": "A gate names no candidate of the request.",
    "unknown_column": "The file or dataset has no column of this name.",
    "unknown_feature": "An option names a feature that the table lacks.",
    "unknown_field": "The request has a field that the route does not take.",
    "unknown_host": "There are no keys, and `SCOREFOLD_ALLOWED_HOSTS` does not list this `Host`.",
    "unknown_label": "A label, or `positive_label`, is not among the classes.",
    "unknown_metric": "No score has this name, or it cannot be computed from what was sent.",
    "unknown_slice": "A gate, a cross or a query names a slicing that was not sent.",
    "unnamed_model": "Command line only: an alias was asked for on a model that has no name.",
    "unreadable_file": (
        "The file is damaged or cut short, or has an open quotation mark, invalid JSON or a wrong "
        "encoding."
    ),
    "unsuitable_estimator": "This algorithm cannot be stored, or cannot take these rows.",
    "unmatched_rows": "No row of a join has a partner.",
    "unsupported_column": "A column that is used has a type that cannot be, such as bytes.",
    "unsupported_encoding": "`Content-Encoding` is neither absent, `identity` nor `gzip`.",
    "unsupported_media_type": "JSON came with another `Content-Type`, or a file came as a form.",
    "unusable_path": "A file or folder that was named cannot be read, written or used.",
    "worker_died": "The process doing this work died, or could not start. Other work goes on.",
    "wrong_type": "`NaiveBayesClassifier` only: `categorical` is not a list.",
}

WARNINGS = {
    "assumes_calibration": (
        "An estimate rests on the reference alone, as a predicted class has under 5 labels."
    ),
    "calibration_changed": "A window's labels contradict what the reference foretells of them.",
    "closed_days": "Rows are older than `open_days`, so truth sent apart is not matched to them.",
    "default_truth": "Rows that got no truth in time count as `default_y_true`.",
    "different_rows": "Candidates that skip their non-answers are compared on different rows.",
    "feature_looks_like_id": "A feature counts the rows, or is unique and named like an id.",
    "future_times": "Times are over 15 minutes ahead, as when a local time is sent as UTC.",
    "label_looks_missing": "A class is called `NA`, `null` or the like.",
    "labels_differ_in_form": "Labels or slices differ only in form, such as case or spaces.",
    "missing_not_counted": "A linked folder's footers do not count a column's missing values.",
    "no_interval": (
        "`max_error` has no interval, as a sample says nothing of larger errors; or a monitor's "
        "window is too large to resample; or the rows were scored [part by part](large-data.md)."
    ),
    "no_shared_labels": "The truth and the predictions have no label in common.",
    "partial_truth": "Some of a window's or a reference's rows have no truth, and are not scored.",
    "positive_label_changed": "A new version, or a moved alias, has another positive class.",
    "reference_differs": "A monitor's reference is cut or scaled otherwise than its rows.",
    "predictions_off_folds": (
        "An `external` estimator's predictions seem to be listed fold after fold, or copied from "
        "one repeat to another."
    ),
    "repeated_ids": "An id is in several rows of one batch. The last counts.",
    "scale_changed": "A batch's `y_score` leaves [0, 1], where the monitor's earlier ones were.",
    "scores_contradict_predictions": "No cut of the scores comes near `y_pred`.",
    "scores_look_inverted": "The scores seem to be those of another class.",
    "column_in_both": "Both tables of a join have the truth's column. The joined one's was used.",
    "truth_as_output": "One column was named both as the truth and as a model's output.",
    "index_left_out": "A stored index, or a column of row names, was not used as a feature.",
    "rows_dropped": 'Under `missing: "drop"`, rows that lack truth or prediction were left out.',
    "unmatched_rows": "Rows without a partner in a join were left out.",
    "absent_class": "A class has no rows, so it is left out of averages, or is never predicted.",
    "assumed_encoding": "The file is not Unicode, and was read as cp1252. `encoding` overrides it.",
    "beyond_gaussian_nb": "`gaussian_nb` met categories or missing values, and did as `nb` does.",
    "constant_feature": "A feature has fewer than two distinct values, and was dropped.",
    "constant_predictions": "One class is always predicted, so `matthews_corrcoef` counts as 0.",
    "constant_target": "`y_true` is constant, so `r2` and `explained_variance` count as 1 or 0.",
    "doubtful_feature": "A feature that was searched looks like an id, the truth or an output.",
    "extra_feature": "Columns that are no features of the model were ignored.",
    "feature_not_searched": "A column is constant, or looks like an id, the truth or an output.",
    "few_resamples": "`resamples` is too low for steady bootstrap bounds at this `level`.",
    "fold_lacks_class": "Some test folds have no row of a class. Means cover the defined scores.",
    "fractional_counts": "`confusion_matrix` holds fractions. If normalised, its scores are wrong.",
    "groups_not_used": "Training [could not use its groups](models.md#groups), or had no need to.",
    "indicator_rows": "Multilabel rows look like 0/1 indicators, but were read as labels.",
    "infeasible": "No threshold keeps the constraints.",
    "left_out": "A report lacks the intervals or curves that it would add. The message says why.",
    "loses_to_nb": "The model is clearly behind plain `nb` in [validation](models.md#validation).",
    "many_categories": "`ga2m` or a standard estimator took the rarer categories as missing.",
    "many_features": "`ga2m` used only the features that tell most by themselves.",
    "no_features": "No feature was kept, so the model answers with its class priors.",
    "no_test": "A difference has no valid test, as with an undefined score or a single split.",
    "no_threshold": "`y_score` is not within [0, 1], so label scores need a `threshold`.",
    "no_weak_slice": "No [weak slice](weak-slices.md) was confirmed. It says what could be missed.",
    "not_converged": "A fit did not converge in some folds. Raise `max_iter`, or lower `C`.",
    "not_validated": "Rows or groups do not allow [validation](models.md#validation).",
    "numbers_as_text": "A feature holds numbers in quotes, and was treated as categories.",
    "optimistic_threshold": "The threshold breaks a constraint on rows that did not choose it.",
    "partly_cross_fitted": "With some folds held out, no threshold kept the constraints.",
    "pooled_scores": "Under `leave_one_out`, `mean` holds the pooled scores and `std` is `null`.",
    "rare_categories": "Only a feature's commoner categories were searched for weak slices.",
    "rough_interval": "Too few rows or groups, in all or in some classes, to rely on intervals.",
    "rough_test": "The test of `ks` or `ece` can raise more false alarms than its level says.",
    "skipped_lines": "Lines above the table were skipped as a title. `skip_rows` overrides it.",
    "small_reference": (
        "A monitor's reference has too few rows of a class or a slice for a close bound."
    ),
    "small_sample": "There are so few rows that a feature of pure noise would look useful.",
    "scored_on_training_data": "The model was trained on these rows, which flatters it.",
    "small_slice": "A [slice](slices-and-gates.md#slices) is too small to judge.",
    "stale_status": "A monitor's `status` has waited over 15 minutes for a refresh.",
    "stray_predictions": (
        "Several predicted labels, or a common one, never occur in the truth; or one lies far "
        "off an ordered scale. They may be [no answers](error-analysis.md#abstentions)."
    ),
    "stray_text": "In a preview: a column of numbers holds a word. The message has its line.",
    "threshold_not_a_probability": "`threshold` looks like a probability, but `y_score` is none.",
    "threshold_unused": "A batch has `y_pred`, which the monitor's `threshold` does not change.",
    "too_little_to_search": "There are too few rows, groups or features to find weak slices.",
    "training_lacks_class": "A model or some training folds had no row of a class to learn from.",
    "undefined_resamples": "A score is undefined in some resamples, which were left out.",
    "undefined_score": "A score is `null`, overall or in some folds. The message says why.",
    "uneven_truth": (
        "A window's labelled share differs between predicted classes, so it is not judged."
    ),
    "unmatched_truth": "Truths wait for a prediction with their id.",
    "unnamed_column": "A column of the file has no name, and was given one.",
    "unnormalised_probabilities": "A row of `y_proba` sums to nearly 1, and was scored as sent.",
    "unranked_rows": (
        "Rows have no scores: `worst_rows` lists the first mistakes, or ranking scores cover only "
        "the answered rows."
    ),
    "unseen_category": "Rows hold a category that training never saw. That feature was skipped.",
    "unsupported_column": "A column of objects, bytes or durations was left out.",
    "zero_division": "A ratio [divides by zero](scores.md#division-by-zero), and has a stand-in.",
    "zero_width_interval": "No fold or resample changed a score, so its interval is too narrow.",
}
