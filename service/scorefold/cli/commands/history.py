"""What `scorefold evaluations` does."""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel

from scorefold.cli.commands.options import Output
from scorefold.cli.commands.paths import check_outputs
from scorefold.cli.commands.run_names import split_run
from scorefold.cli.commands.running import exit_if_unmet, opened_store, present, say, write_report
from scorefold.errors import InvalidInputError, no_effect
from scorefold.flat.rules import parse_paired_gate
from scorefold.render.text import label
from scorefold.workflows.evaluations import comparing, leaderboard, registry
from scorefold_schemas.codes import Code
from scorefold_schemas.evaluations import (
    BaselineRequest,
    EvaluationQuery,
    LeaderboardQuery,
    RunCompareRequest,
    RunQuery,
)

Answer = TypeVar("Answer", bound=BaseModel)
Query = dict[str, Any]


def _show(
    project: str | None,
    output: Output,
    workflow: Callable[..., Answer],
    *arguments: str | BaseModel,
) -> Answer:
    check_outputs(output.files)
    with opened_store(project) as store:
        answer = store.do(workflow, *arguments)
    if output.html is not None:
        write_report(output.html, answer)
    present(answer, output)
    return answer


def _run(text: str) -> tuple[str, str]:
    name, version = split_run(text, "NAME:VERSION")
    if version is None:
        remedy = f"Add one, as in {name}:v7. `scorefold evaluations runs {name}` lists them."
        raise InvalidInputError(Code.MISSING_FIELD, "has no version.", remedy, subject=text)
    return name, version


def list_evaluations(project: str | None, query: Query, output: Output) -> None:
    _show(project, output, registry.list_evaluations, EvaluationQuery.model_validate(query))


def list_runs(project: str | None, name: str, query: Query, output: Output) -> None:
    _show(project, output, registry.list_runs, name, RunQuery.model_validate(query))


def show_run(project: str | None, run: str, output: Output) -> None:
    exit_if_unmet(_show(project, output, registry.get_run, *_run(run)))


def show_leaderboard(project: str | None, name: str, query: Query, output: Output) -> None:
    _show(project, output, leaderboard.leaderboard, name, LeaderboardQuery.model_validate(query))


def compare_runs(
    project: str | None, run: str, against: str, rules: list[str], options: Query, output: Output
) -> None:
    name, version = _run(run)
    runs = {"candidate": version, "against": against.removeprefix(f"{name}:")}
    gates = list(map(parse_paired_gate, rules)) or None
    if of_classes := [gate for gate in gates or () if "label" in gate]:
        # A class is text here, and must take the type that the run's have.
        with opened_store(project) as store:
            labels = store.do(registry.get_run, name, version).result.labels
        by_text = {label(each): each for each in labels}
        for gate in of_classes:
            gate["label"] = by_text.get(gate["label"], gate["label"])
    request = RunCompareRequest.model_validate({**options, **runs, "gates": gates})
    exit_if_unmet(_show(project, output, comparing.compare_runs, name, request))


def set_baseline(project: str | None, run: str) -> None:
    name, version = _run(run)
    with opened_store(project) as store:
        store.do(registry.set_baseline, name, BaselineRequest(version=version))
    say(f"The baseline of {name} is {version}.")


def delete(project: str | None, what: str, all_runs: bool) -> None:
    """A version that a script left out must not cost the whole history."""
    name, version = split_run(what, "NAME:VERSION")
    if version is not None and all_runs:
        raise no_effect(("all",), "with a version")
    if version is None and not all_runs:
        remedy = f"Add --all to delete every run, or name one, as in {name}:v7."
        raise InvalidInputError(Code.MISSING_FIELD, "has no version.", remedy, subject=what)
    with opened_store(project) as store:
        if version is None:
            store.do(registry.delete_evaluation, name)
        else:
            store.do(registry.delete_run, name, version)
    say(f"Deleted {what}{' and all its runs' * all_runs}.")
