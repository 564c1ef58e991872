import re
import shutil
from collections.abc import Collection, Mapping
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import field

from stirwatch.model.records import Kind
from stirwatch.settings.base import DAY_S, Section, SettingError, about, duration
from stirwatch.settings.placeholders import names_in, unknown_in
from stirwatch.settings.web import WebSettings

RecordType = Literal[
    "motion_start",
    "motion_update",
    "motion_end",
    "object",
    "presence",
    "snapshot",
    "activity",
    "segment",
    "clip",
    "clip_failed",
    "backup_missed",
    "health",
    "armed",
    "downtime",
    "kept",
    "deleted",
]
_WITH_FILES = ("snapshot", "clip", "activity", "segment")


class HookSettings(Section):
    """A command to run, or a URL to send to, for chosen records."""

    records: Annotated[
        tuple[RecordType, ...], about("The types of record that call it.", min_length=1)
    ] = ("motion_start",)
    zones: Annotated[
        tuple[str, ...], about("Only events that have reached one of these.", default="any zone")
    ] = ()
    objects: Annotated[
        tuple[Kind, ...], about("Only events with one of these kinds.", default="any motion")
    ] = ()
    moment: Annotated[
        Literal["start", "peak", "both", "zone", "object", "all"],
        about("Which snapshots call it. `start` is the first that shows its zones and objects."),
    ] = "start"
    cooldown_s: Annotated[
        float, duration("After an alert, skip further ones for this long.", le=DAY_S)
    ] = 0.0
    command: Annotated[
        tuple[str, ...],
        about("A program and its arguments, run without a shell, with the record on stdin."),
    ] = ()
    url: Annotated[str | None, about("An http or https address to send to.")] = None
    method: Annotated[Literal["POST", "PUT"], about("The request's method, for `url`.")] = "POST"
    headers: Annotated[dict[str, str], about("Extra headers for `url`.")] = field(
        default_factory=dict
    )
    body: Annotated[
        Literal["record", "file"],
        about("What to send: the record as JSON, or the snapshot or video that it names."),
    ] = "record"
    form_field: Annotated[
        str | None,
        about("With `body: file`, upload it as this field of a form.", pattern=r"^[\w-]+$"),
    ] = None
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
        for key, text in self._texts():
            if cause := unknown_in(text):
                raise SettingError(key, cause)
        if self.form_field and self.body != "file":
            raise SettingError("form_field", "this has no effect without `body: file`")
        if self.needs_file and not set(self.records) <= set(_WITH_FILES):
            raise SettingError(
                "records", "only snapshot and clip records, activity and segments have a file"
            )

    @property
    def needs_file(self) -> bool:
        return self.body == "file" or self.uses("file")

    @property
    def tries(self) -> int:
        # A command may have done half its work, so it is repeated only on request.
        return 1 + ((3 if self.url else 0) if self.retries is None else self.retries)

    def uses(self, placeholder: str) -> bool:
        return any(placeholder in names_in(text) for _, text in self._texts())

    def _texts(self) -> list[tuple[str, str]]:
        """Everything that may hold placeholders, each with its key."""
        return [
            ("url", self.url or ""),
            *((f"headers.{name}", value) for name, value in self.headers.items()),
            *((f"command.{index}", word) for index, word in enumerate(self.command)),
        ]

    def _check_command(self) -> None:
        program = self.command[0]
        if self.headers or self.body != "record" or self.method != "POST":
            raise SettingError("command", "`headers`, `body` and `method` are for a `url`")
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
        if names_in(parts.netloc):
            raise SettingError("url", "a placeholder can't be part of the host or the login")
        if self.uses("file"):
            raise SettingError("url", "{file} is for a command; to send the file, use `body: file`")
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


def check_hook_links(hooks: Mapping[str, HookSettings], web: WebSettings) -> None:
    for name, hook in hooks.items():
        if hook.uses("link") and not (web.enabled or web.public_url):
            raise SettingError(f"hooks.{name}", "{link} needs the web page, or `web.public_url`")
