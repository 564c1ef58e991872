class StirwatchError(Exception):
    """A failure that a user can act on. The command line prints it as one line and exits."""

    exit_status = 1


class ConfigError(StirwatchError):
    exit_status = 78  # EX_CONFIG: the unit doesn't restart on it


class SourceError(StirwatchError):
    """The camera or file can't be read. The message names the cause and, if known, the cure."""
