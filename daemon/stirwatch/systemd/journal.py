"""Log lines and records as journal entries with fields to filter on."""

import logging

from systemd import journal

from stirwatch.records.base import Record
from stirwatch.records.service import Health

log = logging.getLogger(__name__)


def take_over_logging() -> None:
    handler = journal.JournalHandler(SYSLOG_IDENTIFIER="stirwatch")
    logging.basicConfig(format="%(message)s", handlers=[handler], force=True)
    logging.getLogger("stirwatch").setLevel(logging.INFO)


def log_record(record: Record) -> None:
    if isinstance(record, Health):
        return  # logged where it is reported
    kind = record.type
    fields = {"TYPE": kind, "SEQ": record.seq, "CAMERA": record.camera}
    for name in "event", "path", "armed":
        if (value := getattr(record, name, None)) is not None:
            fields[name.upper()] = value
    about = "".join(f", {name.lower()} {value}" for name, value in list(fields.items())[3:])
    log.info("%s%s", kind, about, extra={f"STIRWATCH_{name}": fields[name] for name in fields})
