"""Records as lines for a person."""

from stirwatch.model.records import (
    Activity,
    Armed,
    BackupMissed,
    Clip,
    ClipFailed,
    Deleted,
    Downtime,
    Health,
    Kept,
    MotionEnd,
    MotionStart,
    MotionUpdate,
    Object,
    Presence,
    Record,
    Segment,
    Snapshot,
)


def describe(record: Record) -> str:
    return f"{record.time[11:19]}  {record.type:<13}  {details(record)}"


def details(record: Record) -> str:
    match record:
        case MotionStart(event=event, cause="trigger", label=label):
            return f"event {event}, triggered by {label!r}"
        case MotionStart() | MotionUpdate():
            return f"event {record.event}, in {', '.join(record.zones)}"
        case MotionEnd():
            return f"event {record.event}, after {record.duration_s:.1f} s ({record.reason})"
        case Object():
            return f"event {record.event}, {record.kind} in {', '.join(record.zones)}"
        case Presence():
            places = (f"{kind} in {', '.join(zones)}" for kind, zones in record.objects.items())
            return f"event {record.event}, {'; '.join(places) or 'nothing known in view'}"
        case Snapshot() | Clip():
            return f"event {record.event}, {record.path}"
        case ClipFailed():
            return f"event {record.event}, {record.reason}"
        case BackupMissed():
            return f"never copied ({record.reason}): {', '.join(record.paths)}"
        case Activity():
            return f"{record.duration_s:.1f} s, {record.reason}, {record.path or 'no video'}"
        case Segment():
            return record.path
        case Downtime():
            return f"{record.cause}, since {record.since or 'an unknown time'}"
        case Kept():
            return f"event {record.event}, {'kept' if record.kept else 'released'} by {record.by}"
        case Deleted():
            return f"event {record.event}, by {record.by}"
        case Health():
            return f"{record.problem}: {'over' if record.ok else record.detail}"
        case Armed():
            return f"{'armed' if record.armed else 'disarmed'} by {record.by}"
    return ""
