"""The two kinds of failure: one stops a command, the other becomes a video's row."""

OK = "ok"


class OsnbenchError(Exception):
    """A problem that the user can fix. The command line prints it without a traceback."""


class VideoError(OsnbenchError):
    """One video cannot be used. The message becomes its `status`, so it holds no path."""
