import re
import shutil
from collections.abc import Collection, Mapping
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import field

from stirwatch.settings.base import Section, SettingError, about, duration

RecordType = Literal[
    "motion_start",
    "motion_update",
    "motion_end",
    "snapshot",
    "activity",
    "segment",
    "clip",
    "clip_failed",
    "health",
    "armed",
    "downtime",
    "kept",
    "deleted",
]
FILE_ARGUMENT = "{file}"


class HookSettings(Section):
    """A command to run, or a URL to POST to, for chosen records."""

    records: Annotated[
        tuple[RecordType, ...], about("The types of record that call it.", min_length=1)
    ] = ("motion_start",)
    zones: Annotated[
        tuple[str, ...], about("Only events that have reached one of these.", default="any zone")
    ] = ()
    moment: Annotated[
        Literal["start", "peak", "both"], about("Which of an event's snapshot records call it.")
    ] = "start"
    command: Annotated[
        tuple[str, ...],
        about("A program and its arguments, run without a shell, with the record on stdin."),
    ] = ()
    url: Annotated[str | None, about("An http or https address to POST to.")] = None
    headers: Annotated[dict[str, str], about("Extra headers for `url`.")] = field(
        default_factory=dict
    )
    body: Annotated[
        Literal["record", "file"],
        about("What to POST: the record as JSON, or the snapshot or clip that it names."),
    ] = "record"
    timeout_s: Annotated[float, duration("The time allowed for one try.", ge=0.1, le=3600)] = 30.0
    retries: Annotated[
        int | None,
        about(
            "Further tries after a failure.", default="3 for a url, 0 for a command", ge=0, le=10
        ),
    ] = None
    concurrency: Annotated[
        int, about("Calls at once. With 1, records arrive in order.", ge=1, le=8)
    ] = 1

    def __post_init__(self) -> None:
        if bool(self.command) == (self.url is not None):
            raise SettingError("url", "a hook needs either `command` or `url`")
        if self.url is None:
            self._check_command()
        else:
            self._check_request(self.url)
        needs_file = self.body == "file" or any(FILE_ARGUMENT in word for word in self.command)
        if needs_file and not set(self.records) <= {"snapshot", "clip"}:
            raise SettingError("records", "only snapshot and clip records have a file to send")

    @property
    def tries(self) -> int:
        # A command may have done half its work, so it is repeated only on request.
        return 1 + ((3 if self.url else 0) if self.retries is None else self.retries)

    def _check_command(self) -> None:
        program = self.command[0]
        if self.headers or self.body != "record":
            raise SettingError("command", "`headers` and `body` are for a hook with a `url`")
        if any("\0" in word for word in self.command):
            raise SettingError("command", "an argument holds a NUL character")
        if "/" in program and not program.startswith("/"):
            raise SettingError("command", f"give the full path of {program}")
        if shutil.which(program) is None:
            hint = "; list each argument as its own item" if " " in program else ""
            raise SettingError("command", f"{program!r} is not a program that can be run{hint}")

    def _check_request(self, url: str) -> None:
        # These messages leave the address and values out: they often hold a secret.
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            raise SettingError("url", "write an address like https://example.org/path")
        for name, value in self.headers.items():
            if not re.fullmatch(r"[A-Za-z0-9_-]+", name) or re.search(r"[\x00-\x1f\x7f]", value):
                raise SettingError(
                    "headers", f"{name!r} must be a plain name with a one-line value"
                )


def check_hook_zones(hooks: Mapping[str, HookSettings], zones: Collection[str]) -> None:
    """A misspelt zone would silence its hook for good."""
    for name, hook in hooks.items():
        for zone in hook.zones:
            if zone not in zones:
                known = ", ".join(zones) or "none"
                raise SettingError(
                    f"hooks.{name}.zones", f"no zone is called {zone!r} (zones: {known})"
                )
