"""How every page, command and finding writes a number of bytes. The site's `files.js` follows the same rule."""

_UNITS = ("B", "KiB", "MiB", "GiB", "TiB")


def format_size(size: float) -> str:
    """The units are binary, as all limits are, and read the same in every language.

    >>> [format_size(size) for size in (17, 1280, 2**20 - 1, 20 * 2**20)]
    ['17 B', '1.3 KiB', '1 MiB', '20 MiB']
    """
    for step, unit in enumerate(_UNITS):
        rounded = int(size / 1024**step * 10 + 0.5) / 10
        if rounded < 1024 or unit == _UNITS[-1]:
            break
    return f"{rounded:g} {unit}"
