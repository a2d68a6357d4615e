"""What onnxclean raises and warns of."""

from typing import Any


class Error(Exception):
    """The base of all that the library reports."""


class UsageError(Error, ValueError):
    """A bad argument, option or pipeline."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class ModelError(Error):
    """The model is invalid, or refuses the data it was given."""


class UnsupportedError(Error):
    """Valid ONNX that the library cannot handle."""


class LimitError(Error):
    """Past a limit on size, depth or work."""


class UnfitError(Error):
    """The model cannot be made to fit a target."""


class StaleHandleError(Error):
    """The node was removed, or the pass that was lent the model has ended."""


class VerificationError(Error):
    """A mismatch, or no verdict where one was required."""

    def __init__(self, message: str, report: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.report = report


class NotVerifiedWarning(UserWarning):
    """A transformed model could not be compared with its original."""
