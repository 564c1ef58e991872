import msgspec

FORMAT_VERSION = 1

_encoder = msgspec.json.Encoder()


class Record(msgspec.Struct, frozen=True, kw_only=True, tag_field="type"):
    """The fields of every record. The bus fills them in, keeping an `offset_s` that is given."""

    v: int = FORMAT_VERSION
    seq: int = 0
    camera: str = ""
    time: str = ""  # RFC 3339, with the local offset; the moment of offset_s
    offset_s: float = -1.0

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)

    def line(self) -> bytes:
        return _encoder.encode(self) + b"\n"
