"""Settings, read from SCOREFOLD_* environment variables."""

import re
from os import cpu_count
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from scorefold.errors import InvalidInputError, field_error
from scorefold.limits import Limits
from scorefold.wording import Location, Text
from scorefold_schemas.codes import Code

# Up to ten years: more would overflow a date or a timer.
Seconds = Annotated[float, Field(gt=0, le=10 * 365 * 86_400)]

_ANY_URL = re.compile(r"\s*[a-zA-Z][\w+.-]+://")
S3_URL = re.compile(r"s3://[\w.-]+(/(?!\.\.?(/|$))[\w.=+-]+)*/?", re.ASCII)


def split_list(text: str) -> list[str]:
    return text.replace(",", " ").split()


def link_prefixes(text: str) -> dict[str, list[str]]:
    """By project, from entries such as `risk=s3://lake/scores`."""
    found: dict[str, list[str]] = {}
    for project, _, prefix in (entry.strip().partition("=") for entry in text.split(",") if entry):
        is_path = prefix.startswith("/") and ".." not in Path(prefix).parts
        if not re.fullmatch(r"[\w.-]+", project) or not (is_path or S3_URL.fullmatch(prefix)):
            raise ValueError("Write PROJECT=/folder or PROJECT=s3://bucket/prefix, between commas")
        found.setdefault(project, []).append(prefix.rstrip("/") or "/")
    return found


def _holds_data(folder: Path) -> bool:
    return any((folder / name).exists() for name in ("scorefold.db", "datasets"))


class Settings(BaseSettings):
    # Compose passes a variable that is not set as an empty one.
    model_config = SettingsConfigDict(env_prefix="SCOREFOLD_", frozen=True, env_ignore_empty=True)

    data_dir: Path = Path("scorefold-data")
    database_url: SecretStr | None = None
    datasets_url: str | None = None
    link_prefixes: str = ""
    dask_scheduler: str | None = None
    log_level: Literal["info", "warning", "error"] = "info"

    api_keys: SecretStr = SecretStr("")
    read_only_api_keys: SecretStr = SecretStr("")
    allow_anonymous: bool = False
    allowed_hosts: str = ""

    root_path: str = ""
    # Past a load balancer's own wait, or it may send a request as the connection closes.
    keep_alive_seconds: Seconds = 620

    max_body_bytes: PositiveInt = 64 * 2**20
    max_file_bytes: PositiveInt = 2 * 2**30
    max_classes: PositiveInt = 2_000
    max_features: PositiveInt = 10_000
    max_slices: PositiveInt = 1_000
    max_resamples: PositiveInt = 10_000
    max_folds: PositiveInt = 10_000
    # Products of sizes: a small request can ask for a great deal of memory or time.
    max_cells: PositiveInt = 50_000_000
    max_answer_values: PositiveInt = 10_000_000
    max_answer_bytes: PositiveInt = 400_000_000
    max_work: PositiveInt = 10_000_000_000

    # In a container, the count is the host's.
    pool_workers: PositiveInt = min(cpu_count() or 1, 4)
    max_queued_requests: NonNegativeInt = 32
    max_request_seconds: Seconds = 120
    max_worker_bytes: PositiveInt = 4 * 2**30
    drain_seconds: Seconds = 20

    job_workers: NonNegativeInt = 1
    max_queued_jobs: PositiveInt = 1_000
    max_job_work: PositiveInt = 1_000_000_000_000
    max_job_seconds: Seconds = 6 * 3_600
    max_job_attempts: PositiveInt = 3
    job_lease_seconds: Seconds = 30
    job_lifetime_seconds: Seconds = 7 * 86_400

    max_monitors: PositiveInt = 100
    max_monitor_slices: PositiveInt = 250
    max_monitor_features: PositiveInt = 500
    # SQLite takes no blob over a gigabyte.
    max_monitor_bytes: Annotated[int, Field(gt=0, le=900_000_000)] = 2**29
    monitor_refresh_seconds: Seconds = 5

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
