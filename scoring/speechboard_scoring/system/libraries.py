"""The versions of the packages that compute a score."""

from functools import cache
from importlib.metadata import PackageNotFoundError, version

_cached_version = cache(version)  # An error is not cached, so a package that is installed later is noticed.


def installed_versions(*packages: str) -> dict[str, str]:
    """A package that is not installed computed nothing here, and is left out."""
    return {package: found for package in packages if (found := _version(package))}


def _version(package: str) -> str | None:
    try:
        return _cached_version(package)
    except PackageNotFoundError:
        return None
