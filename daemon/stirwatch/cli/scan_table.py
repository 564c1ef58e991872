"""Records as the rows of `scan`'s table."""

from collections.abc import Iterator

from stirwatch.model.records import Activity, Clip, ClipFailed, MotionEnd, Record

_ROW = "{:>5}  {:>9}  {:>9}  {:>8}  {:>6}  {}"
HEADING = _ROW.format("Event", "Start", "End", "Length", "Peak", "Zones")


def rows_of(record: Record) -> Iterator[str]:
    match record:
        case MotionEnd():
            peak = f"{record.peak.area:.1%}" if record.peak else ""
            start_s = record.offset_s - record.duration_s
            yield _row(record.event, start_s, record, peak, ", ".join(record.objects))
        case Activity():
            if record.part == 1:
                yield _row("-", record.offset_s, record, "", f"activity: {record.reason}")
            if record.path:
                yield f"{'-':>5}  clip: {record.path}"
        case Clip():
            yield f"{record.event:>5}  clip: {record.path}"
        case ClipFailed():
            yield f"{record.event:>5}  no clip: {record.reason}"


def _row(name: object, start_s: float, record: MotionEnd | Activity, peak: str, remark: str) -> str:
    times = position(start_s), position(start_s + record.duration_s), f"{record.duration_s:.1f} s"
    return _ROW.format(name, *times, peak, ", ".join(record.zones) + f"  ({remark})" * bool(remark))


def position(offset_s: float) -> str:
    minutes, tenths = divmod(max(0, round(offset_s * 10)), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"
