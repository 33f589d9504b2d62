"""Finding the stored rows that pending batches bear on, without loading an id's whole history."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from scorefold.compute.arrays import Bools, Ints
from scorefold.deferred import pl
from scorefold.tables.monitors.arrivals import Run
from scorefold.tables.monitors.joining import SHARING_DAYS, signature_of, version_of
from scorefold.tables.monitors.rows import DAY, FORMAT, no_rows, stack


def finder(wanted: Ints) -> Callable[[Ints], Bools]:
    """Marks the hashes that are `wanted`. A table of their last bits turns most others away."""
    wanted, bits = np.sort(wanted), (16 << len(wanted).bit_length()) - 1
    possible = np.zeros(bits + 1, bool)
    possible[wanted & bits] = True

    def among(hashes: Ints) -> Bools:
        found: Bools = possible[hashes & bits]
        candidates = hashes[found]
        found[found] = wanted.take(wanted.searchsorted(candidates), mode="clip") == candidates
        return found

    return among


def _hashes(frames: Sequence[pl.DataFrame]) -> Ints:
    return np.concatenate([np.empty(0, np.intp), *(each["hash"].to_numpy() for each in frames)])


class Lookup:
    """Finds rows by id in days shown from newest to oldest, taking all of an id's in a day."""

    def __init__(self, runs: Sequence[Run], waiting: pl.DataFrame, *, has_versions: bool) -> None:
        everywhere = [run.erasures for run in runs]
        if older := [run for run in runs if run.format < FORMAT]:
            everywhere += [waiting, *(f for run in older for f in (run.predictions, run.truths))]
        self._needs_every_day = any(map(len, everywhere))
        self._is_wanted_everywhere = finder(_hashes(everywhere))

        predictions, truths = (
            stack([no_rows(), *(getattr(run, kind) for run in runs)])
            for kind in ("predictions", "truths")
        )
        timed = stack([predictions.select("hash", "time"), truths.select("hash", time="truth_of")])
        timed = timed.drop_nulls().select("hash", day=pl.col("time") // DAY)
        self._by_day = {day: part for (day,), part in timed.group_by("day")}

        untimed = predictions.drop_nulls("untimed")
        self._signatures = untimed.select(signature_of(untimed))
        self._may_be_repeated = finder(_hashes([untimed]))
        self._open_from = min(run.open_from for run in runs)

        # Ids whose latest predictions a truth needs, and down to which day they are looked for.
        self._sought = np.unique(_hashes([truths.filter(pl.col("truth_of").is_null())]))
        self._is_sought, self._down_to = finder(self._sought), np.zeros_like(self._sought)
        self._reach = SHARING_DAYS if has_versions else 0
        self._found = pl.DataFrame(schema={"hash": pl.Int64, "version": pl.Int64})

    def _has_retries(self, day: int) -> bool:
        return day >= self._open_from and not self._signatures.is_empty()

    def needs(self, day: int) -> bool:
        return (
            self._needs_every_day
            or day in self._by_day
            or self._has_retries(day)
            or bool((self._down_to <= day).any())
        )

    def take(self, day: int, hashes: Ints, read: Callable[[], pl.DataFrame]) -> pl.DataFrame | None:
        """The day's wanted rows, which are `read` only if their `hashes` call for it."""
        wanted = self._is_wanted_everywhere(hashes)
        if day in self._by_day:
            wanted |= finder(_hashes([self._by_day[day]]))(hashes)
        sought = self._is_sought(hashes)
        sought[sought] = self._down_to[self._sought.searchsorted(hashes[sought])] <= day
        repeated = self._may_be_repeated(hashes) & self._has_retries(day)
        if not (wanted | sought | repeated).any():
            return None
        rows, more = read(), []
        if sought.any():
            more.append(self._not_found_before(day, rows.filter(sought)))
        if repeated.any():
            signed = rows.filter(repeated).select("hash", signature_of(rows))
            more.append(signed.join(self._signatures, "signature", "semi"))
        wanted |= finder(_hashes(more))(hashes)
        return rows.filter(wanted) if wanted.any() else None

    def _not_found_before(self, day: int, rows: pl.DataFrame) -> pl.DataFrame:
        new = rows.select("hash", version_of(rows)).unique()
        new = new.join(self._found, ["hash", "version"], "anti")
        self._found = pl.concat([self._found, new])
        places = self._sought.searchsorted(new["hash"].to_numpy())
        self._down_to[places] = np.maximum(self._down_to[places], day - self._reach)
        return new
