"""Turns a track's score into its state, and into a reason that a person can read."""

from stirwatch.analysis.evidence import WEIGHTS, Terms, log_odds
from stirwatch.analysis.track import AT_REST_AFTER_S, State, Track
from stirwatch.model.observation import Reason
from stirwatch.model.records import Kind

# In log-odds. A visitor is over 0.
DOUBT_LEVEL = -4.0
HOLD_LEVEL = -6.0  # under this, what a visitor's track now follows is not the visitor
_PRIOR_PER_SENSITIVITY = 6.0
# A parked car is a vehicle whenever the light on it changes, so that kind says nothing.
_KIND_EVIDENCE: dict[Kind | None, float] = {"person": -2 * DOUBT_LEVEL, "animal": -DOUBT_LEVEL / 2}

_BRIEF_S = 0.6
_FAINT_LEVELS = 20


def judge(track: Track, sensitivity: float, confirm_s: float) -> Reason:
    """Scores a track that has just been seen, and moves it to its next state."""
    prior = _PRIOR_PER_SENSITIVITY * (sensitivity - 0.5) + _KIND_EVIDENCE.get(track.kind, 0.0)
    terms = track.evidence.terms()
    track.score = score = prior + log_odds(terms)
    if score < HOLD_LEVEL:
        # Whatever it followed until now was nothing, and an event won't be dated back to that.
        track.began_s = max(track.began_s, track.seen_s - 1 - confirm_s)
    if track.is_visitor:
        is_moving = track.is_stirring and score > HOLD_LEVEL
    elif score > 0 and is_doubtful(track) and track.seen_s - track.began_s >= confirm_s:
        is_moving = track.has_visited = True
        track.stirred_s = track.lived_s = track.seen_s
    else:
        return _doubt(track, terms)
    track.state = State.MOVING if is_moving else State.STILL
    return Reason.MOTION if is_moving else Reason.STOPPED


def is_doubtful(track: Track) -> bool:
    """Over the lower level, and not lying still."""
    is_lively = track.seen_s - track.stirred_s <= AT_REST_AFTER_S or track.kind == "person"
    return is_lively and track.score > DOUBT_LEVEL


def is_faint(track: Track) -> bool:
    """Followed for a while, and close to its background: its mask is probably only a part of it."""
    return track.evidence.contrast < _FAINT_LEVELS and track.evidence.seen_for_s >= _BRIEF_S


def _doubt(track: Track, terms: Terms) -> Reason:
    if track.score > 0 and is_doubtful(track):
        return Reason.TOO_BRIEF
    if WEIGHTS.crowd * terms.crowd + WEIGHTS.habit * terms.habit < max(track.score, DOUBT_LEVEL):
        return Reason.RESTLESS
    if track.evidence.seen_for_s < _BRIEF_S:
        return Reason.TOO_BRIEF
    return Reason.FAINT if is_faint(track) else Reason.IN_PLACE
