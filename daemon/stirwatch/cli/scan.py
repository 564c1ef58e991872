import argparse
import os
import signal
from collections.abc import Callable
from pathlib import Path

from stirwatch.analysis.kernels import ready_kernels
from stirwatch.camera.file import MIN_FPS
from stirwatch.cli.options import add_config, settings_for_footage
from stirwatch.cli.scan_filter import kinds
from stirwatch.cli.scan_inputs import Input, find_inputs
from stirwatch.cli.scan_job import Job, News
from stirwatch.cli.scan_outputs import Outputs
from stirwatch.cli.scan_report import Report
from stirwatch.cli.scan_workers import in_parallel
from stirwatch.model.errors import StirwatchError
from stirwatch.model.lifetime import Lifetime


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths",
        type=Path,
        nargs="+",
        metavar="PATH",
        help="a video, a folder with videos anywhere in it, or a folder of images",
    )
    add_config(parser, default=None)
    parser.add_argument("--json", action="store_true", help="print the records, as JSON Lines")
    parser.add_argument(
        "--activity", action="store_true", help="also show motion too doubtful for an event"
    )
    parser.add_argument(
        "--explain", action="store_true", help="say why each stretch is or isn't an event"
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
    parser.add_argument(
        "--jobs",
        type=_count,
        metavar="N",
        default=len(os.sched_getaffinity(0)),
        help="videos to scan at once (default: one for each core)",
    )


def run(args: argparse.Namespace) -> int:
    outputs = [path for path in (args.masks, args.annotated, args.clips) if path]
    inputs, failures = find_inputs(args.paths, outputs)
    is_alone = [each.path for each in inputs] == args.paths[:1] == args.paths
    _check_outputs(args, inputs)
    settings, lifetime = settings_for_footage(args), Lifetime()
    if args.objects and (fault := settings.objects.fault()):
        raise StirwatchError(f"--objects needs the object model, but {fault}")

    def work(number: int, tell: Callable[[News], None]) -> None:
        given = inputs[number]
        masks = args.masks and (args.masks if is_alone else args.masks / given.label)
        outputs = Outputs(masks, args.annotated, args.clips, given.label, args.activity)
        # Decoding on threads costs more, but the last videos have cores to spare.
        all_cores = len(inputs) - number < args.jobs
        job = Job(given.path, settings, outputs, args.fps, args.objects, args.explain, all_cores)
        job.run(tell, lifetime)

    for interruption in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interruption, lambda number, _: _stop(lifetime, number))
    with Report(inputs, is_alone=is_alone, as_json=args.json, explains=args.explain) as report:
        for failure in failures:
            report.fail(failure)
        if len(inputs) == 1:
            work(0, lambda news: report.add(0, news))
        else:
            ready_kernels()
            for number, news in in_parallel(
                work, [each.path for each in inputs], args.jobs, lifetime
            ):
                report.add(number, news)
        report.summarise()
    return lifetime.exit_status or int(report.has_failures)


def _check_outputs(args: argparse.Namespace, inputs: list[Input]) -> None:
    for output in filter(None, (args.masks, args.annotated)):
        if output.exists() and any(path.exists() and output.samefile(path) for path in args.paths):
            raise StirwatchError(f"{output} is the input; write somewhere else")
    if args.annotated and len(inputs) > 1:
        raise StirwatchError(f"--annotated takes one video, and there are {len(inputs)}")


def _stop(lifetime: Lifetime, signal_number: int) -> None:
    """The first signal finishes the open events and the outputs; a second doesn't wait."""
    signal.signal(signal_number, signal.SIG_DFL)
    lifetime.stop(128 + signal_number)


def _rate(text: str) -> float:
    if not MIN_FPS <= (rate := float(text)) <= 1000:
        raise argparse.ArgumentTypeError(f"must be from {MIN_FPS} to 1000")
    return rate


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 256:
        raise argparse.ArgumentTypeError("must be from 1 to 256")
    return int(text)
