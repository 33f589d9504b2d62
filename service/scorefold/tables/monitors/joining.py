"""Batches joined to the rows that they bear on, by the rule for ids in docs/monitoring.md.

The result is that of taking one batch after another, whenever earlier ones were compacted. So that
all are joined at once, a prediction has the number of the batch that `first` brought it, or 0 if
it is stored, and a truth that of the batch at which it `met` its prediction.
"""

from __future__ import annotations

from scorefold.deferred import pl
from scorefold.tables.externals import OUTPUTS
from scorefold.tables.monitors.arrivals import Run
from scorefold.tables.monitors.rows import DAY, FORMAT, MODEL_VERSION, SLICE, stack
from scorefold.tables.monitors.upserts import upsert

# How far back a truth looks for other versions' predictions that have none.
SHARING_DAYS = 90
_TRUTH = ["truth", "truth_number", "truth_of"]
_ID_AND_TIME = ["id", "time"]


def version_of(rows: pl.DataFrame) -> pl.Expr:
    """The hash of each row's model version, or 0."""
    name = SLICE + MODEL_VERSION
    return (pl.col(name).fill_null(0) if name in rows.columns else pl.lit(0, pl.Int64)).alias(
        "version"
    )


def signature_of(rows: pl.DataFrame) -> pl.Expr:
    """A hash, never stored, of what a retry repeats: the id, the version and the outputs."""
    outputs = [name for name in OUTPUTS if name in rows.columns]
    unanswered = pl.col("unanswered") if "unanswered" in rows.columns else pl.lit(None, pl.Boolean)
    parts = pl.struct("id", version_of(rows), *outputs, unanswered.alias("unanswered"))
    return parts.hash().alias("signature")


def join_run(
    rows: pl.DataFrame, waiting: pl.DataFrame, run: Run
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows, and the truths that wait for theirs, after the run."""
    if run.format < FORMAT:
        return upsert(rows, waiting, run)
    stored = rows.with_columns(first=pl.lit(0, pl.Int64))
    rows = run.unerased(stack([stored, run.predictions.with_columns(first="number")]))
    rows, retries = _split_off_retries(rows.with_columns(version_of(rows)), run.open_from)
    beside = stack([rows, retries]).filter(pl.col("truth_number") > 0)
    beside = beside.select(*_ID_AND_TIME, *_TRUTH, met="first")
    rows = _corrected(rows)
    made = rows.select(*_ID_AND_TIME, "version", "first")
    still_waiting = waiting.filter(pl.col("time") // DAY >= run.open_from)
    apart, waiting = _match(run.unerased(stack([still_waiting, run.truths])), made)
    truths = _prevailing(stack([beside, apart]), made)
    rows = rows.drop(*_TRUTH, "version", "first")
    rows = rows.join(truths, _ID_AND_TIME, "left", maintain_order="left")
    return rows.with_columns(pl.col("truth_number").fill_null(0)), waiting


def _split_off_retries(rows: pl.DataFrame, open_from: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The other rows, and the retries, each with the time of the prediction that it repeats."""
    may_repeat = pl.col("untimed").is_not_null() & (pl.col("first") > 0)
    if not rows.select(may_repeat.any()).item():
        return rows, rows.clear()
    marked = rows.with_columns(signature_of(rows)).with_row_index()
    untimed, keys = marked.filter(may_repeat), ["id", "signature"]

    def repeating(originals: pl.DataFrame) -> pl.DataFrame:
        originals = originals.select(*keys, "time", "until", since="index")
        pairs = untimed.select(*keys, "index").join(originals, keys)
        stands = pl.col("until").is_null() | (pl.col("index") < pl.col("until"))
        return pairs.filter(pl.col("since") < pl.col("index"), stands).select("index", "time")

    # A prediction can be repeated until it is corrected.
    corrected = pl.col("index").shift(-1).over(*_ID_AND_TIME, "version", "untimed")
    others = marked.filter(~may_repeat, pl.col("time") // DAY >= open_from)
    known = repeating(
        others.with_columns(until=pl.when(pl.col("untimed").is_null()).then(corrected))
    )
    new = untimed.join(known, "index", "anti", maintain_order="left").unique(keys, keep="first")
    pairs = stack([known, repeating(new.with_columns(until=pl.lit(None, pl.UInt32)))])
    times = pairs.group_by("index").agg(pl.col("time").max())
    retries = untimed.drop("time").join(times, "index", maintain_order="left")
    kept = marked.join(times, "index", "anti", maintain_order="left")
    return kept.select(rows.columns), retries.select(rows.columns)


def _corrected(rows: pl.DataFrame) -> pl.DataFrame:
    """The last of the rows that were sent with one id, version and time."""
    if rows["hash"].n_unique() == len(rows):
        return rows
    apart = pl.when(pl.col("untimed")).then(pl.int_range(pl.len())).alias("apart")
    rows, keys = rows.with_columns(apart), [*_ID_AND_TIME, "version", "apart"]
    last = rows.with_columns(pl.col("first").min().over(keys))
    return last.unique(keys, keep="last", maintain_order=True).drop("apart")


def _match(truths: pl.DataFrame, made: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Truths that came apart: those that have found a prediction's time, and those that wait."""
    made = made.join(truths, "id", "semi")
    # One without a time meets the first prediction of its id.
    firsts = stack([made.rename({"time": "truth_of"}), made.drop("time")])
    keys = ["id", "truth_of"]
    firsts = firsts.group_by(keys).agg(pl.col("first").min())
    found = truths.join(firsts, keys, "left", nulls_equal=True, maintain_order="left")
    is_early = (pl.col("number") < pl.col("first")).fill_null(True)
    early = found.filter(is_early).unique(keys, keep="last", maintain_order=True)
    early = early.drop_nulls("truth")
    waiting = early.filter(pl.col("first").is_null()).drop("first")
    matched = stack([early.drop_nulls("first"), found.filter(~is_early)]).select(
        "id", "truth", "truth_number", time="truth_of", met=pl.max_horizontal("number", "first")
    )
    latest = _latest(matched.filter(pl.col("time").is_null()).drop("time"), made, ["id"])
    parts = [matched.drop_nulls("time"), latest]
    if made["version"].n_unique() > 1:
        each = latest.rename({"time": "truth_of"}).join(
            made.select("id", "version").unique(), "id", maintain_order="left"
        )
        is_near = pl.col("truth_of") // DAY - pl.col("time") // DAY <= SHARING_DAYS
        lent = _latest(each, made, ["id", "version"]).drop("version")
        parts.append(lent.filter(pl.col("time") < pl.col("truth_of"), is_near))
    return stack(parts), waiting


def _latest(truths: pl.DataFrame, made: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """Gives each the `time` of the latest prediction with its `keys` that had come by then."""
    # Latest first, so those that count are the ones that came sooner than all before them.
    made = made.sort("time", descending=True).select(*keys, "time", "first")
    if made.select(keys).is_duplicated().any():
        made = made.filter(pl.col("first") == pl.col("first").cum_min().over(keys))
    records = made.sort("first", "time")
    truths = truths.sort("met", maintain_order=True)
    joined = truths.join_asof(
        records, left_on="met", right_on="first", by=keys, check_sortedness=False
    )
    return joined.drop("first")


def _prevailing(truths: pl.DataFrame, made: pl.DataFrame) -> pl.DataFrame:
    """For each id and time, its own last truth; or else the last of the first one that lent it."""
    truths = truths.unique([*_ID_AND_TIME, "truth_number", "truth_of"], keep="last")
    if made["version"].n_unique() > 1:
        truths = stack([truths, _shared_in_a_day(truths, made)])
    ranked = truths.sort(
        pl.col("truth_of").fill_null(0),
        "truth_number",
        pl.col("truth").fill_null(-1),
        descending=[False, True, True],
    )
    return ranked.unique(_ID_AND_TIME, keep="first").select(*_ID_AND_TIME, *_TRUTH)


def _shared_in_a_day(truths: pl.DataFrame, made: pl.DataFrame) -> pl.DataFrame:
    """An id's predictions of one day share a truth, until some version scores it a second time."""
    day, keys = (pl.col("time") // DAY).alias("day"), ["id", "day"]
    made = made.with_columns(day).sort("first")
    again = made.filter(~pl.struct(*keys, "version").is_first_distinct())
    made = made.join(again.group_by(keys).agg(reused=pl.col("first").min()), keys, "left")

    def is_before_reuse(number: str) -> pl.Expr:
        return (pl.col(number) < pl.col("reused")).fill_null(True)

    sharing = made.filter(is_before_reuse("first")).select(*keys, "time", "reused")
    shared = truths.with_columns(day).drop("time").join(sharing, keys)
    return shared.filter(is_before_reuse("met")).drop("day", "reused")
