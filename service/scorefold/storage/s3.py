"""The process's S3 clients, and their errors told apart: an outage, or a wrong setting."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple

from scorefold.errors import MisconfiguredError, ScorefoldError, UnavailableError
from scorefold_schemas.codes import Code

# Of silence, not of a whole transfer. A store that hangs is waited for 1 + _RETRIES times this.
_TIMEOUT_SECONDS = 4
_RETRIES = 4
# The rest of a message is the server's own text, which can quote an access key.
_ERROR = re.compile(
    r"AWS Error (?P<name>[A-Z_]+)(?: \(HTTP status (?P<status>\d+)\))? during (?P<call>\w+) "
    r"operation: (?:curlCode: (?P<curl>\d+)|Unable to parse ExceptionName: (?P<unknown>[A-Za-z]+))?"
)
_REGION_HINT = re.compile(r"the bucket is located in '([\w-]+)'", re.ASCII)
_KEYS = "AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and any AWS_SESSION_TOKEN"
# By the error's name, its HTTP status or curl's number. The answer to a HEAD has no name.
_FAULTS = {
    ("INVALID_ACCESS_KEY_ID",): ("does not know the access key", "AWS_ACCESS_KEY_ID"),
    ("SIGNATURE_DOES_NOT_MATCH",): ("refuses the secret key", "AWS_SECRET_ACCESS_KEY"),
    ("ExpiredToken", "InvalidToken"): ("refuses the session's token", "AWS_SESSION_TOKEN"),
    ("REQUEST_TIME_TOO_SKEWED",): ("has another time than the service", "this machine's clock"),
    ("ACCESS_DENIED", "401", "403"): (
        "denies access to the bucket {bucket}",
        f"{_KEYS}, and what that key is allowed",
    ),
    ("NO_SUCH_BUCKET", "InvalidBucketName"): ("has no bucket {bucket}", "{setting}"),
    ("curl 60", "curl 77"): (
        "has a certificate that could not be verified",
        "that AWS_CA_BUNDLE names a PEM file with its authority, and AWS_ENDPOINT_URL",
    ),
    ("301", "AuthorizationHeaderMalformed"): ("has {bucket} in another region", "AWS_REGION"),
    ("HeadObject 400", "HeadBucket 400"): ("refuses the request", f"AWS_REGION, {_KEYS}"),
}


class _Store(NamedTuple):
    endpoint: str | None
    region: str | None
    authorities: str | None


def _variable(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


@lru_cache(maxsize=64)
def _client(store: _Store) -> Any:
    """It keeps connections, and finds its own credentials."""
    from pyarrow.fs import AwsDefaultS3RetryStrategy, S3FileSystem

    return S3FileSystem(
        endpoint_override=store.endpoint and store.endpoint.rstrip("/"),
        region=store.region,
        tls_ca_file_path=store.authorities,
        connect_timeout=_TIMEOUT_SECONDS,
        request_timeout=_TIMEOUT_SECONDS,
        # The standard strategy has a quota of retries, which Arrow never refills. This one does
        # not count the first attempt.
        retry_strategy=AwsDefaultS3RetryStrategy(max_attempts=_RETRIES),
        # A small file is then one request, and leaves no unfinished upload after a crash.
        allow_delayed_open=True,
        # In the background, parts would pile up in memory, and each wait out an outage.
        background_writes=False,
    )


def _configured() -> _Store:
    return _Store(
        _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"),
        _variable("AWS_REGION", "AWS_DEFAULT_REGION"),
        _variable("AWS_CA_BUNDLE"),
    )


@lru_cache(maxsize=256)
def _other_region(store: _Store, bucket: str) -> str | None:
    """The bucket's region, unless it is the configured one. An outage is raised.

    This asks the configured store, where Arrow's `resolve_s3_region` would always ask Amazon.
    """
    try:
        _client(store).get_file_info(bucket)
    except OSError as error:
        if hint := _REGION_HINT.search(str(error)):
            return hint[1]
        # A key may be allowed a prefix, and not to ask about its bucket.
        if _fault(error) is None:
            raise
    return None


def _fault(error: Exception) -> tuple[str, str] | None:
    """What is wrong and what to check, unless the error may pass by itself."""
    if (found := _ERROR.search(str(error))) is None:
        return None
    status = found["status"]
    marks = found["unknown"], found["name"], f"curl {found['curl']}", f"{found['call']} {status}"
    return next(
        (said for m in (*marks, status) for keys, said in _FAULTS.items() if m in keys), None
    )


def _name(error: Exception) -> str:
    if (found := _ERROR.search(str(error))) is None:
        return "no usable answer"
    name: str = found["unknown"] or found["name"]
    return name + (f", HTTP status {found['status']}" if found["status"] else "")


def _explained(error: Exception, bucket: str, setting: str) -> ScorefoldError:
    if (fault := _fault(error)) is None:
        cause = f"The object store failed: {_name(error)}."
        remedy = f"Check that it is up, and {setting} and the AWS_* variables."
        return UnavailableError(Code.STORAGE_UNAVAILABLE, cause, remedy)
    with suppress(OSError):
        if "AWS_REGION" in fault[1] and (region := _other_region(_configured(), bucket)):
            fault = f"has {{bucket}} in the region {region}", "AWS_REGION"
    what, where = (each.format(bucket=bucket, setting=setting) for each in fault)
    cause = f"The object store {what} ({_name(error)})."
    return MisconfiguredError(Code.STORAGE_MISCONFIGURED, cause, f"Check {where}.")


@contextmanager
def reaching_s3(url: str, setting: str, *, own_region: bool = False) -> Iterator[Any]:
    """A client for the bucket of `url`, which `setting` names.

    It is for the configured region, unless the bucket may have its `own_region`.
    """
    store, bucket = _configured(), url.removeprefix("s3://").partition("/")[0]
    try:
        if own_region and (region := _other_region(store, bucket)):
            store = store._replace(region=region)
        yield _client(store)
    except (OSError, ValueError) as error:
        if _fault(error):
            # The bucket may have been made again elsewhere.
            _other_region.cache_clear()
        raise _explained(error, bucket, setting) from None
