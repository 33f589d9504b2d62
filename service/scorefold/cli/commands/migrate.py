"""`scorefold migrate`. It imports its work when run, so that --help is quick."""

from pathlib import Path
from typing import Annotated

from typer import Option

from scorefold.cli.commands.options import Json
from scorefold.cli.commands.platform import require_posix
from scorefold.cli.commands.server import refuse_server
from scorefold.cli.views.streams import print_json, print_text
from scorefold.errors import InvalidInputError
from scorefold_schemas.codes import Code


def migrate(
    folder: Annotated[
        Path | None, Option("--from", help="The data folder to copy. Default: SCOREFOLD_DATA_DIR.")
    ] = None,
    json: Json = False,
) -> None:
    """Copy SQLite and its datasets to SCOREFOLD_DATABASE_URL and SCOREFOLD_DATASETS_URL.

    Stop the service first. The copy is checked, and the source is left as it is. After an
    interruption, run it again.
    """
    require_posix("migrate")
    import orjson

    from scorefold.context import Context
    from scorefold.settings import load_settings
    from scorefold.storage.moving import move
    from scorefold.workers.scratch import remove_abandoned_folders, scratch_folder

    refuse_server()
    settings = load_settings()
    if settings.database_url is None:
        cause, remedy = "is not set.", "Name the PostgreSQL database to copy to."
        raise InvalidInputError(
            Code.INVALID_SETTING, cause, remedy, subject="SCOREFOLD_DATABASE_URL"
        )
    source = folder.expanduser() if folder else settings.data_dir
    # A killed run leaves a copy of the whole database there.
    remove_abandoned_folders()
    with scratch_folder() as scratch:
        url = settings.database_url.get_secret_value()
        moved = move(source, url, Context(settings).files, scratch)
    if json:
        print_json(orjson.dumps(moved).decode())
        return
    rows = sum(moved.rows.values())
    print_text(
        f"Rows: {rows:,} checked, {rows if moved.rows_copied else 0:,} copied.\n"
        f"Dataset files: {moved.files:,} checked, {moved.files_copied:,} copied.\n"
        f"{source} is unchanged.\n"
    )
