"""What `scan` prints: records or a table, explanations, failures, and a bar on a terminal."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any, Self, TextIO

import msgspec
from msgspec.structs import replace

from stirwatch.analysis.explain import Stretch
from stirwatch.cli.scan_inputs import Input
from stirwatch.cli.scan_job import Done, News, Progress
from stirwatch.cli.scan_table import HEADING, position, rows_of
from stirwatch.model.records import Record

_BAR = "{percentage:3.0f}%|{bar}| {desc} of video, {remaining} left"


class Report:
    """News of the inputs must come in their order, but for Progress. A context manager."""

    def __init__(
        self, inputs: Sequence[Input], *, is_alone: bool, as_json: bool, explains: bool
    ) -> None:
        """`is_alone`: the user named just this one, and needs no telling which it is."""
        self.has_failures = False
        self._inputs, self._is_alone = inputs, is_alone
        self._as_json, self._explains = as_json, explains
        self._done: list[Done] = []
        self._seq_before = self._last_seq = 0
        self._named: int | None = None
        self._has_heading = False
        self._progress: dict[int, Progress] = {}
        self._scanned_s = 0.0
        self._bar: Any = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from tqdm import tqdm

            tqdm.monitor_interval = 0  # no thread, since workers are forked
            total = sum(each.size_bytes for each in self._inputs) or 1
            self._bar = tqdm(
                total=total, desc=position(0), bar_format=_BAR, leave=False, miniters=0
            )
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()

    def add(self, number: int, news: News) -> None:
        match news:
            case Progress():
                self._advance(number, news)
            case Stretch():
                line = f"{position(news.start_s)} to {position(news.end_s)}  {news.text}"
                self._say_of(number, line, sys.stderr if self._as_json else sys.stdout)
            case Done():
                self._done.append(news)
                self._seq_before = self._last_seq
                self._advance(number, Progress(news.scanned_s, 1.0))
                if news.failure:
                    self.fail(news.failure)
            case Record():
                self._add_record(number, self._renumbered(news))

    def fail(self, failure: str) -> None:
        self.has_failures = True
        self._say(f"stirwatch: {failure}", sys.stderr)

    def summarise(self) -> None:
        done = self._done
        if self._as_json or (self._is_alone and self.has_failures):
            return
        events, where = sum(each.events for each in done), ""
        if not self._is_alone:
            where = f" of {len(done)} video{'s' * (len(done) != 1)}"
            if failed := sum(bool(each.failure) for each in done):
                where += f", of which {failed} failed"
        self._say(
            f"{events or 'No'} event{'s' * (events != 1)} in {position(self._scanned_s)}{where} "
            f"({sum(each.frames_analysed for each in done)} of "
            f"{sum(each.frames for each in done)} frames analysed)",
            sys.stdout,
        )

    def _renumbered(self, record: Record) -> Record:
        """Each input counts from 1, and the output goes on from the one before."""
        numbers = {
            name: getattr(record, name) + self._seq_before
            for name in ("seq", "event")
            if getattr(record, name, 0)
        }
        self._last_seq = numbers["seq"]
        return replace(record, **numbers)

    def _add_record(self, number: int, record: Record) -> None:
        if self._as_json:
            file = {} if self._is_alone else {"file": self._inputs[number].name}
            line = msgspec.json.encode(msgspec.to_builtins(record) | file)
            with self._beside_bar():
                sys.stdout.buffer.write(line + b"\n")  # UTF-8, whatever the locale
                sys.stdout.buffer.flush()
        elif not self._explains:
            for row in rows_of(record):
                if not self._has_heading:
                    self._say(HEADING, sys.stdout)
                    self._has_heading = True
                self._say_of(number, row, sys.stdout)

    def _say_of(self, number: int, line: str, stream: TextIO) -> None:
        if not self._is_alone and self._named != number:
            self._say(f"{self._inputs[number].name}:", stream)
            self._named = number
        self._say(line, stream)

    def _say(self, line: str, stream: TextIO) -> None:
        with self._beside_bar():
            print(line, file=stream, flush=True)

    def _beside_bar(self) -> Any:
        return nullcontext() if self._bar is None else self._bar.external_write_mode()

    def _advance(self, number: int, now: Progress) -> None:
        before = self._progress.get(number, Progress(0.0, 0.0))
        self._progress[number] = now
        self._scanned_s += now.offset_s - before.offset_s
        if self._bar is not None:
            self._bar.set_description_str(position(self._scanned_s), refresh=False)
            self._bar.update(int((now.share - before.share) * self._inputs[number].size_bytes))
