"""`scorefold serve`."""

from typing import Annotated

import typer


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="The number of server processes.")] = 1,
) -> None:
    """Start the HTTP service. Settings come from SCOREFOLD_* environment variables."""
    # Imported here so that --help answers at once.
    import uvicorn

    from service.context import Context
    from service.settings import load_settings

    # Once, before the workers: a bad setting or folder is then one line, not a traceback each.
    context = Context(load_settings())
    context.models.check()
    context.close()
    uvicorn.run(
        "service.app:create_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        # httptools drops the body of an `Upgrade: h2c` request, which Java's HttpClient sends.
        http="h11",
        ws="none",
    )
