import argparse
from pathlib import Path

import yaml
from msgspec.structs import replace

from stirwatch.camera.file import FileSource
from stirwatch.cli.calibration.advice import MIN_WATCHED_S, Advice, advise
from stirwatch.cli.calibration.plot import plot
from stirwatch.cli.calibration.survey import Survey, survey
from stirwatch.cli.options import add_config, settings_from
from stirwatch.model.errors import StirwatchError
from stirwatch.settings.root import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("video", type=Path, help="footage in which nothing of interest happens")
    parser.add_argument("--motion", type=Path, metavar="VIDEO", help="the same view, with movers")
    parser.add_argument(
        "--plot",
        type=Path,
        metavar="FILE",
        default=Path("calibration.svg"),
        help="where to write the plot, as SVG (default: %(default)s)",
    )
    add_config(parser)


def run(args: argparse.Namespace) -> int:
    settings = settings_from(args)
    quiet = _survey(args.video, settings)
    if quiet.watched_s < MIN_WATCHED_S:
        raise StirwatchError(f"{args.video}: too short; give 10 s at least, and better a minute")
    motion = _survey(args.motion, settings) if args.motion else None
    if motion and not motion.events:
        raise StirwatchError(f"{args.motion}: no mover found; try a higher sensitivity in --config")
    picture = advise(quiet, motion, 0)
    if picture is None:
        raise StirwatchError("the whole picture is ignored or private: there is nothing to watch")
    zones = {
        name: advice
        for region, name in enumerate(settings.detection.zones, start=1)
        if (advice := advise(quiet, motion, region))
    }

    _print_rates([("whole picture", picture), *zones.items()])
    suggested = _with_advice(settings, picture, zones)
    print(f"\n{'Events':20}{'now':>6}{'suggested':>11}")
    retried = _survey(args.video, suggested)
    print(f"{'quiet footage':20}{quiet.events:6}{retried.events:11}")
    if motion:
        print(f"{'with motion':20}{motion.events:6}{_survey(args.motion, suggested).events:11}")
    if retried.events:
        print(
            f"Something of up to {retried.largest_mover:.2%} of the picture moves in the quiet "
            "footage. If it is real, cut it out and calibrate\nagain; if not, ignore its area or "
            "raise min_size. `stirwatch scan --explain` shows when."
        )
    print(f"\nPaste into the configuration file:\n\n{_snippet(picture, zones)}")
    try:
        args.plot.write_text(plot(picture, settings.detection.sensitivity))
    except OSError as error:
        raise StirwatchError(f"{args.plot}: {error.strerror}; choose another --plot") from None
    print(f"Plot: {args.plot}")
    return 0


def _survey(video: Path, settings: Settings) -> Survey:
    return survey(FileSource(video, settings.analysis, all_cores=True), settings)


def _with_advice(settings: Settings, picture: Advice, zones: dict[str, Advice]) -> Settings:
    detection = settings.detection
    advised = {
        name: replace(detection.zones[name], sensitivity=advice.sensitivity)
        for name, advice in zones.items()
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
