"""Why footage can't be calibrated from. A value from such footage would lose visitors."""

from stirwatch.cli.calibration.advice import FALSE_RATE_ALLOWED, Advice
from stirwatch.cli.calibration.survey import SAMPLE_S, Survey
from stirwatch.model.errors import StirwatchError

MIN_WATCHED_S = 8.0
_MOST_DRIFT = 10  # times the false rate that the first part predicts


class UnfitError(StirwatchError):
    def __init__(self, footage: object, cause: str) -> None:
        super().__init__(f"{footage}: {cause}. Nothing is suggested.")


def check_quiet(footage: object, quiet: Survey) -> None:
    samples = quiet.samples
    if any(sample.has_mover for sample in samples):
        raise UnfitError(
            footage,
            "something moves in it. If that is real, try a quiet time (`stirwatch scan --explain` "
            "shows when in a file); if not, ignore its area, or raise min_size",
        )
    if len(samples) * SAMPLE_S < MIN_WATCHED_S:
        raise UnfitError(footage, "too short; give 10 s of pictures at least, and better a minute")
    if not any(sample.has_detail for sample in samples):
        raise UnfitError(footage, "the picture is blank, as from a covered lens or in the dark")
    if not any(sample.has_changed for sample in samples):
        raise UnfitError(footage, "the picture never changes, so it shows nothing of the noise")


def check_steady(footage: object, where: str, advice: Advice) -> None:
    if advice.held_out_false_rate > _MOST_DRIFT * max(
        advice.predicted_false_rate, FALSE_RATE_ALLOWED
    ):
        raise UnfitError(
            footage, f"{where} stirs far more in its last third than before; try a longer stretch"
        )
