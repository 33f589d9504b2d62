"""The keys that this process knows: those of the settings, and a fresh copy of the stored ones."""

import hmac
from contextlib import suppress
from math import inf
from threading import Event, Thread
from time import monotonic
from typing import NamedTuple

from pydantic import SecretStr

from scorefold.callers import ANONYMOUS, Caller
from scorefold.context import Context
from scorefold.errors import UnavailableError
from scorefold.operations import ROLES, Access
from scorefold.settings import split_list
from scorefold.storage.keys import KeyRecord, KeyStore, digest_of
from scorefold.storage.tokens import seal, seal_of_sign_in

_REFRESH_SECONDS = 1
# A revoked key must be refused within five seconds, so no older copy is trusted.
_TRUSTED_SECONDS = 4


class Grant(NamedTuple):
    """`digest` is the key's hash, and empty where the service has no keys."""

    caller: Caller
    access: Access
    digest: str


WITHOUT_KEYS = Grant(ANONYMOUS, ROLES["write"], "")


class _Stored(NamedTuple):
    read_at: float
    grants: dict[str, Grant]
    ever_made: bool


def _grants(keys: SecretStr, setting: str, access: Access) -> dict[str, Grant]:
    digests = (digest_of(key.encode()) for key in split_list(keys.get_secret_value()))
    return {d: Grant(Caller(f"({setting} {n})"), access, d) for n, d in enumerate(digests, start=1)}


def _grant(key: KeyRecord) -> Grant:
    # A role of a later release gets nothing.
    access = ROLES.get(key.role, Access.OPEN)
    caller = Caller(key.name, key.project, may_read=Access.READ in access, digest=key.digest)
    return Grant(caller, access, key.digest)


class KeyRing:
    """The keys in force. They are found by hash, so the time taken tells nothing of any."""

    def __init__(self, context: Context) -> None:
        settings, self._context = context.settings, context
        self._fixed = _grants(settings.read_only_api_keys, "read_only_api_keys", ROLES["read"])
        self._fixed |= _grants(settings.api_keys, "api_keys", ROLES["write"])
        self._stored = _Stored(-inf, {}, ever_made=False)
        self._stopping: Event | None = None

    @property
    def are_required(self) -> bool:
        return bool(self._fixed) or self._stored.ever_made

    def find(self, key: bytes) -> Grant | None:
        digest = digest_of(key)
        return self._fixed.get(digest) or self._stored.grants.get(digest)

    def behind(self, token: str, sealed: str) -> Grant | None:
        """The key that a token was made with, if it is still in force. May wait for the store."""
        if self.must_refresh(token.encode()):
            self.refresh()
        grants = (
            (self._stored.grants | self._fixed).values() if self.are_required else [WITHOUT_KEYS]
        )
        return next((g for g in grants if hmac.compare_digest(seal(token, g.digest), sealed)), None)

    def of_browser(self, cookie: str | None) -> Grant | None:
        """What a browser with this cookie may do. May wait for the store."""
        if self.must_refresh(None):
            self.refresh()
        if not self.are_required:
            return WITHOUT_KEYS
        if cookie is None or (sealed := seal_of_sign_in(self._context.database, cookie)) is None:
            return None
        return self.behind(cookie, sealed)

    def must_refresh(self, key: bytes | None) -> bool:
        """Whether the stored keys must be read again first.

        While the database is away, keys of the settings work, as does a service with none.
        """
        if monotonic() - self._stored.read_at < _TRUSTED_SECONDS:
            return False
        if not self.are_required:
            return self._stopping is None
        if key is None or digest_of(key) in self._fixed:
            return False
        return self._stored.ever_made or self._stopping is None

    def refresh(self) -> None:
        asked_at = monotonic()
        records = KeyStore(self._context.database, self._context.caller.key).all()
        grants = {each.digest: _grant(each) for each in records if each.revoked_at is None}
        if asked_at > self._stored.read_at:
            self._stored = _Stored(asked_at, grants, bool(records))

    def watch(self) -> Event:
        """Keeps the copy fresh until the event is set."""
        self.refresh()
        stopping = self._stopping = Event()

        def keep_fresh() -> None:
            while not stopping.wait(_REFRESH_SECONDS):
                with suppress(UnavailableError):
                    self.refresh()

        Thread(target=keep_fresh, name="keys", daemon=True).start()
        return stopping
