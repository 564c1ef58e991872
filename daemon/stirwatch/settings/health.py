from typing import Annotated

from stirwatch.settings.base import HOUR_S, Section, about, duration


class HealthSettings(Section):
    """Checks on the picture itself. A lost camera is always reported."""

    frozen_after_s: Annotated[
        float,
        duration("A picture that keeps repeating for this long is frozen.", ge=4, le=HOUR_S),
    ] = 7.0
    tampering: Annotated[
        bool, about("Report a covered or turned camera. Switch off for one that pans by itself.")
    ] = True
