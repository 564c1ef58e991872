"""The socket's requests and replies, each one JSON object on one line."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta

from stirwatch.model.records import FORMAT_VERSION

MAX_REQUEST_BYTES = 4096


class _Request(msgspec.Struct, tag_field="cmd", tag=str.lower, forbid_unknown_fields=True):
    @property
    def cmd(self) -> str:
        return str(self.__struct_config__.tag)


class Replay(_Request):
    from_seq: Annotated[int, Meta(ge=0, lt=2**62)]


class Masks(_Request):
    on: bool = True


class Status(_Request):
    pass


class Arm(_Request):
    pass


class Disarm(_Request):
    pass


class Trigger(_Request):
    label: Annotated[str, Meta(min_length=1, max_length=64)] = "trigger"
    duration_s: Annotated[float, Meta(ge=0, le=3600)] = 0.0


class Sample(_Request):
    duration_s: Annotated[float, Meta(gt=0, le=5)] = 2.0


class Keep(_Request):
    event: int
    kept: bool = True


class Delete(_Request):
    event: int


Request = Replay | Masks | Sample | Status | Arm | Disarm | Trigger | Keep | Delete
_decoder = msgspec.json.Decoder(Request)


class RefusedError(Exception):
    """The message goes to the client."""


def parse_request(line: bytes) -> Request:
    try:
        request: Request = _decoder.decode(line)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        commands = "replay, masks, sample, status, arm, disarm, trigger, keep or delete"
        raise RefusedError(f'{error}. A request is {{"cmd": ...}}, with {commands}') from None
    return request


def message(kind: str, **fields: Any) -> bytes:
    """A line that is not a record, and so has no `seq`."""
    return msgspec.json.encode({"type": kind, "v": FORMAT_VERSION, **fields}) + b"\n"
