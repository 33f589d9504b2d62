"""Who is asking: the project whose things they see, and the name that their writes go under."""

from dataclasses import dataclass, field

DEFAULT_PROJECT = "default"


@dataclass(frozen=True)
class Caller:
    """`key` names a stored key. Any other caller's name is in brackets, which no key's can be."""

    key: str
    project: str = DEFAULT_PROJECT
    may_read: bool = True
    # Of a stored key, so that its jobs end when it is revoked.
    digest: str | None = field(default=None, repr=False)

    @property
    def as_logged(self) -> dict[str, str]:
        return {"key": self.key, "project": self.project}


ANONYMOUS = Caller("(anonymous)")
COMMAND = "(command)"
