"""The errors whose text is meant for users."""

import difflib
from collections.abc import Iterable


class PhotoclassError(Exception):
    """The job could not run. The text names the cause and what to do.

    A second argument is advice on commands and settings, which the page leaves out.
    """

    def __str__(self) -> str:
        return " ".join(map(str, self.args))


class FileError(PhotoclassError):
    """One file failed, and the rest can go on. The text is the cause; callers name the file."""


class ImageError(FileError):
    """A file's bytes are not a whole picture that can be decoded."""


class XmpError(FileError):
    """Keywords could not be read or written. Nothing was changed."""


class NoSidecarError(XmpError):
    """Any sidecar would change what a photo program shows, so it is right to make none."""


def cause_of(error: BaseException) -> str:
    """The reason alone, without the number and path that an OSError prints."""
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


def brief(error: BaseException) -> str:
    """The cause, without advice that is meant for a terminal."""
    return str(error.args[0]) if isinstance(error, PhotoclassError) else cause_of(error)


def nearest(given: str, valid: Iterable[str]) -> str:
    return did_you_mean(difflib.get_close_matches(given.lower(), list(valid), n=1))


def did_you_mean(names: list[str]) -> str:
    """A sentence after a space, or nothing."""
    return f" Did you mean {' or '.join(names)}?" if names else ""


def unknown(what: str, given: str, valid: Iterable[str]) -> str:
    """The message for a mistyped name."""
    names = list(valid)
    return f"Unknown {what} {given!r}.{nearest(given, names)} Choose from: {', '.join(names)}."
