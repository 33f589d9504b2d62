"""What `scorefold models` does."""

from codecs import BOM_UTF8
from dataclasses import replace
from pathlib import Path
from typing import Any

import orjson
from pydantic import ValidationError

from scorefold.cli.commands.options import Output
from scorefold.cli.commands.paths import check_input, check_output, check_outputs, refuse
from scorefold.cli.commands.running import Names, opened_store, present, say, write_report
from scorefold.cli.views import models as model_views
from scorefold.cli.views.page import Page
from scorefold.cli.views.streams import print_json
from scorefold.errors import InvalidInputError, field_error
from scorefold.render.models import ref_of
from scorefold.settings import load_settings
from scorefold.wording import API, show
from scorefold.workflows.models import registry, transfer
from scorefold_schemas.aliases import Alias, AliasDeletion, AliasRequest
from scorefold_schemas.codes import Code
from scorefold_schemas.documents import ModelDocument
from scorefold_schemas.models import ModelQuery


def list_models(project: str | None, query: dict[str, Any], as_json: bool) -> None:
    wanted = ModelQuery.model_validate(query)
    with opened_store(project) as store:
        found = store.do(registry.list_models, wanted)
        names = {model.name for model in found.items if model.name is not None}
        pointing = [
            alias for name in names for alias in store.do(registry.list_aliases, name).items
        ]
    present(found, Output(as_json), lambda page, _: model_views.listing(page, found, pointing))


def show_model(project: str | None, ref: str, output: Output) -> None:
    check_outputs(output.files)
    with opened_store(project) as store:
        model = store.do(registry.get_model, ref)
    if output.html is not None:
        write_report(output.html, model)
    present(model, output)


def delete_model(project: str | None, ref: str) -> None:
    with opened_store(project) as store:
        model = store.do(registry.get_model, ref)
        # By id: a newer version may have been stored since.
        store.do(registry.delete_model, model.id)
    say(f"Deleted {ref_of(model)}.")


def set_alias(
    project: str | None,
    ref: str,
    alias: str,
    expected_version: int | None,
    as_is: list[str] | None,
    as_json: bool,
) -> None:
    Names(alias=alias)
    with opened_store(project) as store:
        model = store.do(registry.get_model, ref)
        if model.name is None:
            cause = f"Model {show(ref)} has no name, and aliases belong to one."
            raise InvalidInputError(Code.UNNAMED_MODEL, cause, "Train with --name.")
        request = AliasRequest(
            version=model.version, expected_version=expected_version, as_is=as_is
        )
        answer = store.do(registry.set_alias, model.name, alias, request)
    message = f"{model.name}@{alias} points to {ref_of(model)}."

    def view(page: Page, moved: Alias) -> None:
        page.line(message)
        page.warnings(moved.warnings or [])

    present(answer, Output(as_json), view)


def delete_alias(project: str | None, name: str, alias: str, expected_version: int | None) -> None:
    with opened_store(project) as store:
        # Refuses `name:1`, which would otherwise be said to lack an alias that it has.
        store.do(registry.list_aliases, name)
        store.do(
            registry.delete_alias, name, alias, AliasDeletion(expected_version=expected_version)
        )
    say(f"Deleted the alias {name}@{alias}.")


def export_model(project: str | None, ref: str, out: Path | None) -> None:
    check_output(out)
    with opened_store(project) as store:
        document = store.do(transfer.export_model, ref).model_dump_json()
    if out is None:
        print_json(document)
    else:
        out.write_text(f"{document}\n", encoding="utf-8")
        say(f"Wrote {out}.")


def import_model(project: str | None, path: Path, name: str | None, as_json: bool) -> None:
    Names(name=name)
    check_input(path)
    with opened_store(project) as store:
        load_settings().check("max_file_bytes", path.stat().st_size, "bytes")
        try:
            parsed = orjson.loads(path.read_bytes().removeprefix(BOM_UTF8))
            document = ModelDocument.model_validate(parsed)
            document.name = name or document.name
            model = store.do(transfer.import_model, document)
        except orjson.JSONDecodeError:
            remedy = "Name a file from `scorefold models export`."
            raise refuse(path, "Is not JSON.", remedy) from None
        except (ValidationError, InvalidInputError) as error:
            # The fault is in a field of the document, and not in an option.
            fault = field_error(error.errors()[0]) if isinstance(error, ValidationError) else error
            place = f"{path}: {API.location(fault.loc)}" if fault.loc else str(path)
            raise replace(fault, subject=place) from None
    present(model, Output(as_json))
