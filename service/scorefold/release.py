"""What identifies the code that computes an answer."""

from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import scorefold_schemas
from scorefold.version import __version__

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "imbalanced-learn")


def digest_source(*packages: Path) -> str:
    """A digest of the packages' Python files, wherever they lie and however their lines end."""
    digest = sha256()
    for package in packages:
        files = {path.relative_to(package).as_posix(): path for path in package.rglob("*.py")}
        for name in sorted(files):
            digest.update(f"{name}\0{files[name].read_text(encoding='utf-8')}\0".encode())
    return digest.hexdigest()[:12]


@cache
def fingerprint() -> str:
    """The version, a digest of the source, and the numerical libraries' versions.

    It changes with any edit, so caches and remote workers need nobody to raise the version.
    """
    source = digest_source(Path(__file__).parent, Path(scorefold_schemas.__file__).parent)
    libraries = (f"{name} {version(name)}" for name in _LIBRARIES)
    return ", ".join([f"scorefold {__version__}+{source}", *libraries])
