import argparse
import sys
from pathlib import Path

import yaml
from msgspec.structs import replace

from stirwatch.cli.calibration.advice import Advice, advise
from stirwatch.cli.calibration.fitness import UnfitError, check_quiet, check_steady
from stirwatch.cli.calibration.plot import plot
from stirwatch.cli.calibration.survey import Survey, live_samples, survey
from stirwatch.cli.options import add_socket, seconds, settings_for_footage, socket_from
from stirwatch.model.errors import StirwatchError
from stirwatch.model.sampling import Sample
from stirwatch.settings.root import Settings

_CAMERA = "the running camera"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "video",
        type=Path,
        nargs="?",
        help="footage in which nothing of interest happens (default: sample the running camera)",
    )
    parser.add_argument(
        "--duration", type=seconds, default=60.0, help="how long to sample it (default: 1min)"
    )
    parser.add_argument("--motion", type=Path, metavar="VIDEO", help="the same view, with movers")
    parser.add_argument(
        "--plot",
        type=Path,
        metavar="FILE",
        default=Path("calibration.svg"),
        help="where to write the plot, as SVG (default: %(default)s)",
    )
    add_socket(parser)


def run(args: argparse.Namespace) -> int:
    settings, footage = settings_for_footage(args), args.video or _CAMERA
    motion = _survey(args.motion, settings) if args.motion else None
    if motion and not motion.events:
        raise UnfitError(args.motion, "no mover found; try a higher sensitivity in --config")
    quiet = (
        _survey(args.video, settings) if args.video else _sample(socket_from(args), args.duration)
    )
    check_quiet(footage, quiet)
    names = quiet.samples[0].zones
    if motion and names != tuple(settings.detection.zones):
        raise UnfitError(footage, "its zones are not those in --config; reload it")
    picture = advise(quiet, motion, 0)
    if picture is None:
        raise UnfitError(footage, "the whole picture is ignored or private")
    zones = {
        name: advice for row, name in enumerate(names, 1) if (advice := advise(quiet, motion, row))
    }
    check_steady(footage, "the picture", picture)
    for name, advice in zones.items():
        check_steady(footage, f"the zone {name!r}", advice)
    suggested = _with_advice(settings, picture, zones)
    if args.video:  # a higher sensitivity may find what the present one misses
        check_quiet(footage, _survey(args.video, suggested))

    _print_rates([("whole picture", picture), *zones.items()])
    if motion:
        events = _survey(args.motion, suggested).events
        print(f"\nEvents in {args.motion}: {motion.events} now, and {events} as suggested")
    print(f"\nPaste into the configuration file:\n\n{_snippet(picture, zones)}")
    try:
        args.plot.write_text(plot(picture, quiet.samples[0].sensitivity))
    except OSError as error:
        raise StirwatchError(f"{args.plot}: {error.strerror}; choose another --plot") from None
    print(f"Plot: {args.plot}")
    return 0


def _survey(video: Path, settings: Settings) -> Survey:
    from stirwatch.camera.file import FileSource

    return survey(FileSource(video, settings, all_cores=True), settings)


def _sample(socket_path: Path, duration_s: float) -> Survey:
    print(f"Sampling {_CAMERA} for {duration_s:.0f} s. Keep out of its view.", file=sys.stderr)
    samples: list[Sample] = []
    for sample in live_samples(socket_path, duration_s):
        if samples and sample.zones != samples[0].zones:
            raise UnfitError(_CAMERA, "its zones were changed meanwhile")
        if sample.frames:
            samples.append(sample)
        if sample.has_mover:
            break
    return Survey(samples)


def _with_advice(settings: Settings, picture: Advice, zones: dict[str, Advice]) -> Settings:
    detection = settings.detection
    advised = {
        name: replace(zone, sensitivity=zones[name].sensitivity)
        for name, zone in detection.zones.items()
        if name in zones
    }
    detection = replace(detection, sensitivity=picture.sensitivity, zones=detection.zones | advised)
    return replace(settings, detection=detection)


def _print_rates(rows: list[tuple[str, Advice]]) -> None:
    print(f"{'':41}{'false foreground':^22}{'missed':>11}")
    print(f"{'Pixel pairs':20}{'sensitivity':>11}{'z above':>10}", end="")
    print(f"{'predicted':>11}{'held out':>11}{'predicted':>11}")
    for name, advice in rows:
        missed = advice.predicted_miss_rate
        print(
            f"{name:20}{advice.sensitivity:11.2f}{advice.boundary:10.2f}"
            f"{advice.predicted_false_rate:11.4%}{advice.held_out_false_rate:11.4%}"
            f"{'unknown' if missed is None else f'{missed:.1%}':>11}"
        )


def _snippet(picture: Advice, zones: dict[str, Advice]) -> str:
    detection: dict[str, object] = {"sensitivity": picture.sensitivity}
    if zones:
        detection["zones"] = {name: {"sensitivity": a.sensitivity} for name, a in zones.items()}
    return yaml.safe_dump({"detection": detection}, sort_keys=False, allow_unicode=True)
