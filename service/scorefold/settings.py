"""Settings, read from SCOREFOLD_* environment variables."""

import re
from os import cpu_count
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from scorefold.errors import InvalidInputError, field_error
from scorefold.limits import Limits
from scorefold.prefixes import S3_URL, link_prefixes, webhook_prefixes
from scorefold.wording import Location, Text
from scorefold_schemas.codes import Code

# Up to ten years: more would overflow a date or a timer.
Seconds = Annotated[float, Field(gt=0, le=10 * 365 * 86_400)]

_ANY_URL = re.compile(r"\s*[a-zA-Z][\w+.-]+://")
_PUBLIC_URL = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:.]+\])(:\d{1,5})?(/[\w.~-]+)*/?", re.ASCII)


def split_list(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _holds_data(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("scorefold.db", "datasets"))


class Settings(BaseSettings):
    """The service's settings. Each that is not given comes from its `SCOREFOLD_*` variable."""

    # Compose passes a variable that is not set as an empty one.
    model_config = SettingsConfigDict(env_prefix="SCOREFOLD_", frozen=True, env_ignore_empty=True)

    data_dir: Path = Path("scorefold-data")
    """The folder for SQLite and the datasets. `~` is expanded."""
    database_url: SecretStr | None = None
    """A PostgreSQL URL, in place of SQLite."""
    datasets_url: str | None = None
    """`s3://bucket/prefix` for datasets, in place of the folder."""
    link_prefixes: str = ""
    """The folders that projects may link, as `PROJECT=PREFIX` between commas."""
    # A Slack URL is a secret, and may be listed whole.
    webhook_prefixes: SecretStr = SecretStr("")
    """The URLs that projects' webhooks may call, as `PROJECT=PREFIX` between commas."""
    dask_scheduler: str | None = None
    """Where jobs run their folds and parts, as `tcp://host:8786`."""
    log_level: Literal["info", "warning", "error"] = "info"
    """`info`, or `warning` or `error`, which leave out ordinary requests."""

    api_keys: SecretStr = SecretStr("")
    """Keys with the role `write`, in ASCII."""
    read_only_api_keys: SecretStr = SecretStr("")
    """Keys with the role `read`."""
    sign_in_seconds: Seconds = 14 * 86_400
    """How long a browser stays signed in to the console."""
    allow_anonymous: bool = False
    """Whether to listen beyond loopback without keys."""
    allowed_hosts: str = ""
    """More host names to answer to without keys, or `*`."""

    root_path: str = ""
    """The prefix behind a proxy, such as `/scorefold`."""
    public_url: str | None = None
    """The address that people open, such as `https://ml.example.com`, for links."""
    # Past a load balancer's own wait, or it may send a request as the connection closes.
    keep_alive_seconds: Seconds = 620
    """How long an idle connection stays open."""

    url: str | None = None
    """For the command: the server to work on, as with `--server`."""
    key: SecretStr | None = None
    """For the command: its key to that server."""

    max_body_bytes: PositiveInt = 64 * 2**20
    """The largest JSON body, as sent and once inflated."""
    max_file_bytes: PositiveInt = 2 * 2**30
    """The largest file: as sent, once unpacked, and as columns of 8 bytes a cell."""
    max_classes: PositiveInt = 2_000
    """The most classes."""
    max_features: PositiveInt = 10_000
    """The most features, or columns of a file."""
    max_slices: PositiveInt = 1_000
    """The most slices, over all columns and crosses."""
    max_resamples: PositiveInt = 10_000
    """The most bootstrap resamples."""
    max_folds: PositiveInt = 10_000
    """The most folds x repeats, or rows under `leave_one_out`."""
    # Products of sizes: a small request can ask for a great deal of memory or time.
    max_cells: PositiveInt = 50_000_000
    """The most cells in memory, such as rows x features or rows x classes."""
    max_answer_values: PositiveInt = 10_000_000
    """The most numbers in one answer or stored model."""
    max_answer_bytes: PositiveInt = 400_000_000
    """The most bytes of labels and names that one answer repeats."""
    max_work: PositiveInt = 10_000_000_000
    """The most estimated computing of a request."""

    # In a container, the count is the host's.
    pool_workers: PositiveInt = min(cpu_count() or 1, 4)
    """Worker processes for requests. One more serves a project that finds them all taken."""
    max_queued_requests: NonNegativeInt = 32
    """Requests of one project that may wait for a worker."""
    max_request_seconds: Seconds = 120
    """A request's time in a worker, and also in the queue."""
    max_worker_bytes: PositiveInt = 4 * 2**30
    """The memory of each worker, for requests or jobs."""
    drain_seconds: Seconds = 20
    """How long requests, and then jobs, get at shutdown."""

    job_workers: NonNegativeInt = 1
    """Jobs that run at once, and as many again for monitors. 0 leaves them to others."""
    max_queued_jobs: PositiveInt = 1_000
    """Jobs of one project that may wait, over all replicas."""
    max_job_work: PositiveInt = 1_000_000_000_000
    """The most estimated computing of a job."""
    max_job_seconds: Seconds = 6 * 3_600
    """The time of one attempt at a job."""
    max_job_attempts: PositiveInt = 3
    """How often an interrupted job is started."""
    job_lease_seconds: Seconds = 30
    """How long a dead server's job waits for another."""
    job_lifetime_seconds: Seconds = 7 * 86_400
    """How long a finished job and its result are kept."""

    max_monitors: PositiveInt = 100
    """The most monitors in a project."""
    max_monitor_slices: PositiveInt = 250
    """The most slice values of a monitor in a week, and apart from them, model versions."""
    max_monitor_features: PositiveInt = 500
    """The most features of a monitor."""
    # SQLite takes no blob over a gigabyte.
    max_monitor_bytes: Annotated[int, Field(gt=0, le=900_000_000)] = 2**29
    """The most bytes in a monitor's day or window, batch, reference or waiting rows."""
    monitor_refresh_seconds: Seconds = 5
    """The least rest between two refreshes of a monitor's state."""

    max_webhooks: PositiveInt = 20
    """The most webhooks in a project."""
    webhook_timeout_seconds: Seconds = 15
    """How long a receiver gets to answer. A dead server's webhooks wait twice that for another."""

    @field_validator("data_dir", mode="before")
    @classmethod
    def _name_a_folder(cls, folder: str | Path) -> Path:
        if _ANY_URL.match(str(folder)):
            raise ValueError("Takes a folder, not a URL. For S3, set SCOREFOLD_DATASETS_URL")
        # An earlier release took `~` for a folder's name, and what it stored is there.
        if str(folder).startswith("~") and _holds_data(Path(folder)):
            return Path(folder).absolute()
        try:
            return Path(folder).expanduser()
        except RuntimeError:
            raise ValueError("Names a home folder that is not known. Give the full path") from None

    @field_validator("datasets_url")
    @classmethod
    def _name_a_bucket(cls, url: str | None) -> str | None:
        if url is not None and not S3_URL.fullmatch(url):
            raise ValueError(
                "Should read s3://bucket/prefix, in letters, digits and _.=+-. The endpoint and "
                "credentials go in AWS_* variables. For a folder, leave it unset"
            )
        return url

    @field_validator("link_prefixes")
    @classmethod
    def _pair_projects_and_prefixes(cls, text: str) -> str:
        link_prefixes(text)
        return text

    @field_validator("webhook_prefixes")
    @classmethod
    def _pair_projects_and_urls(cls, text: SecretStr) -> SecretStr:
        webhook_prefixes(text.get_secret_value())
        return text

    @field_validator("api_keys", "read_only_api_keys")
    @classmethod
    def _fit_in_a_header(cls, keys: SecretStr) -> SecretStr:
        if not keys.get_secret_value().isascii():
            raise ValueError("Keys take ASCII characters only")
        return keys

    @field_validator("root_path")
    @classmethod
    def _be_a_plain_path(cls, path: str) -> str:
        """It goes into headers and pages as it is."""
        if not re.fullmatch(r"(/[\w~-][\w.~-]*)*/?", path, re.ASCII):
            raise ValueError("Write it as /scorefold or /ml/v1, in letters, digits and _.~-")
        return path.rstrip("/")

    @field_validator("public_url")
    @classmethod
    def _be_a_plain_address(cls, url: str | None) -> str | None:
        """It goes into messages and pages as it is."""
        if url is not None and not _PUBLIC_URL.fullmatch(url):
            raise ValueError(
                "Write it as https://ml.example.com or http://host:8000/scorefold, with no user, "
                "query or fragment"
            )
        return url and url.rstrip("/")

    @property
    def has_keys(self) -> bool:
        lists = (self.api_keys, self.read_only_api_keys)
        return any(split_list(keys.get_secret_value()) for keys in lists)

    def check(self, setting: str, count: float, what: Text, loc: Location = ()) -> None:
        Limits(self).check(setting, count, what, loc)


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        fault = field_error(error.errors()[0])
        variable = f"SCOREFOLD_{str(fault.loc[0]).upper()}"
        raise InvalidInputError(Code.INVALID_SETTING, fault.cause, subject=variable) from None
