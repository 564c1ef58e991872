"""H.264's two framings: units after start codes (Annex B), or after their lengths (avcC)."""

_START_CODE = b"\0\0\0\1"
_LOST_SECTOR = bytes(512)


class AnnexB:
    """Rewrites a stream's packets so that a keyframe alone is enough to describe the stream."""

    def __init__(self, extradata: bytes) -> None:
        is_avcc = extradata[:1] == b"\1"
        self.headers = _avcc_headers(extradata) if is_avcc else extradata
        self._length_bytes = (extradata[4] & 3) + 1 if is_avcc else 0

    def convert(self, data: bytes) -> bytes:
        """Without the zeros that some encoders pad with, which would look like lost data."""
        if not self._length_bytes:
            return data.rstrip(b"\0")
        units, position = [b""], 0
        while position < len(data):
            unit, position = _unit_at(data, position, self._length_bytes)
            units.append(unit.rstrip(b"\0"))
        return _START_CODE.join(units)


def is_whole(samples: bytes) -> bool:
    """Whether MP4 sample data divides into units. The zeros of a lost disk block don't."""
    position = 0
    while position < len(samples):
        unit, position = _unit_at(samples, position, 4)
        if not unit or _LOST_SECTOR in unit:
            return False
    return position == len(samples) and not samples.endswith(b"\0")


def _avcc_headers(avcc: bytes) -> bytes:
    headers, position = b"", 5
    for count_mask in (0x1F, 0xFF):  # the sequence parameter sets, then the picture's
        count = int.from_bytes(avcc[position : position + 1]) & count_mask
        position += 1
        for _ in range(count):
            unit, position = _unit_at(avcc, position, 2)
            headers += _START_CODE + unit
    return headers


def _unit_at(data: bytes, position: int, length_bytes: int) -> tuple[bytes, int]:
    start = position + length_bytes
    end = start + int.from_bytes(data[position:start])
    return data[start:end], end
