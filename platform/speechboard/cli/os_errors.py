"""The operating system's errors, as words for a person."""

import errno

from speechboard_scoring.messages import Message

_REASONS: dict[int | None, str] = {
    errno.ENOENT: Message("there is no such file or folder"),
    errno.EACCES: Message("you lack the permission"),
    errno.EPERM: Message("you lack the permission"),
    errno.EISDIR: Message("it is a folder, and a file is needed"),
    errno.ENOTDIR: Message("a file stands where a folder is needed"),
    errno.EEXIST: Message("a file of that name is in the way"),
    errno.ENAMETOOLONG: Message("the name is too long"),
    errno.ENOSPC: Message("the disk is full"),
    errno.EDQUOT: Message("your share of the disk is full"),
    errno.EROFS: Message("the disk is read-only"),
    errno.ECONNREFUSED: Message("nothing answers at that address"),
    errno.ECONNRESET: Message("the connection broke"),
}


def os_reason(error: OSError) -> str:
    """Returns the cause alone, without Python's number for it and without a full stop."""
    return _REASONS.get(error.errno) or error.strerror or str(error)


def os_failure(error: OSError) -> str:
    if error.filename:
        return Message('"{path}" cannot be used: {reason}.', path=error.filename, reason=os_reason(error))
    return Message("{reason}.", reason=os_reason(error)) if error.errno else str(error)
