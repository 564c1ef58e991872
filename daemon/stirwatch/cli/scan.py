import argparse
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stirwatch.camera.file import MIN_FPS, FileSource
from stirwatch.cli.options import add_config, settings_from
from stirwatch.cli.scan_filter import ObjectFilter, kinds
from stirwatch.cli.scan_outputs import Scan
from stirwatch.cli.scan_report import EventTable, explaining
from stirwatch.model.errors import StirwatchError
from stirwatch.model.lifetime import Lifetime
from stirwatch.model.signals import Signal
from stirwatch.model.video import Frame, Gap

Say = Callable[[str], None]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, help="a video file, or a folder of images")
    add_config(parser, default=None)
    parser.add_argument("--json", action="store_true", help="print the records, as JSON Lines")
    parser.add_argument(
        "--explain",
        action="store_true",
        help="say why each stretch of activity is or isn't an event",
    )
    parser.add_argument(
        "--objects",
        type=kinds,
        action="extend",
        default=[],
        metavar="KINDS",
        help="only events with one of these, as in person or vehicle,animal",
    )
    parser.add_argument("--masks", type=Path, metavar="DIR", help="write every mask as a PNG")
    parser.add_argument(
        "--annotated", type=Path, metavar="MP4", help="write a video with masks and boxes drawn on"
    )
    parser.add_argument("--clips", type=Path, metavar="DIR", help="cut out each event's clip")
    parser.add_argument(
        "--fps", type=_rate, help="the rate of a folder's images (default: analysis.fps)"
    )


def run(args: argparse.Namespace) -> int:
    for output in (args.masks, args.annotated):
        if output and output.exists() and args.video.exists() and output.samefile(args.video):
            raise StirwatchError(f"{output} is the input; write somewhere else")
    settings = settings_from(args)
    if args.objects and (fault := settings.objects.fault()):
        raise StirwatchError(f"--objects needs the object model, but {fault}")
    scan, chosen = Scan(settings), ObjectFilter(args.objects)
    scan.bus.subscribe(chosen.add)
    source = FileSource(
        args.video, settings, images_fps=args.fps, all_cores=True, with_sound=bool(args.clips)
    )
    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, lambda number, _: _stop(scan.lifetime, number))
    with _progress(scan.frames, source) as (say, say_aside):
        table = EventTable(say)
        if args.json:
            chosen.records.subscribe(lambda record: say(record.line().decode().rstrip("\n")))
        elif not args.explain:
            chosen.records.subscribe(table.add)
        with explaining(
            scan.analyser.analysed, (say_aside if args.json else say) if args.explain else None
        ):
            scan.run(source, masks=args.masks, annotated=args.annotated, clips=args.clips)
        if not args.json:
            table.summarise(scan.stats, scan.clock.now_s(), len(chosen.events_left_out))
    return scan.lifetime.exit_status


def _stop(lifetime: Lifetime, signal_number: int) -> None:
    """The first signal finishes the open event and the outputs; a second doesn't wait."""
    signal.signal(signal_number, signal.SIG_DFL)
    lifetime.stop(128 + signal_number)


def _rate(text: str) -> float:
    if not MIN_FPS <= (rate := float(text)) <= 1000:
        raise argparse.ArgumentTypeError(f"must be from {MIN_FPS} to 1000")
    return rate


@contextmanager
def _progress(frames: Signal[Frame | Gap], source: FileSource) -> Iterator[tuple[Say, Say]]:
    """A bar, on a terminal. Gives the ways to print to stdout and stderr without breaking it."""
    if not sys.stderr.isatty():
        yield lambda line: print(line, flush=True), lambda line: print(line, file=sys.stderr)
        return
    from tqdm import tqdm

    layout = "{percentage:3.0f}%|{bar}| {n:.0f} s of video, {remaining} left"
    with tqdm(bar_format=layout, leave=False) as bar:

        def advance(frame: Frame | Gap) -> None:
            bar.total = source.duration_s and max(source.duration_s, frame.offset_s + 0.01)
            bar.update(frame.offset_s - bar.n)

        frames.subscribe(advance)
        yield tqdm.write, lambda line: tqdm.write(line, sys.stderr)
