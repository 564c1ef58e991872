"""Turns a track's score into its state, and into a reason that a person can read."""

import math

from stirwatch.analysis.evidence import WEIGHTS, Terms, log_odds
from stirwatch.analysis.track import AT_REST_AFTER_S, State, Track
from stirwatch.model.observation import Reason
from stirwatch.model.records import Kind

# In log-odds. A visitor is over 0.
DOUBT_LEVEL = -4.0
NOTHING_LEVEL = -6.0  # under this, an unsure track is not worth any patience
_HOLD_LEVEL = -16.0  # a visitor's track under this has lost it; a crowd raises this towards 0
_PRIOR_PER_SENSITIVITY = 6.0
_COMPANY = 4.0  # while a visitor is about, a new track may be that one found again, or another
# A parked car is a vehicle whenever the light on it changes, so that kind says nothing.
_KIND_EVIDENCE: dict[Kind | None, float] = {"person": -2 * DOUBT_LEVEL, "animal": -DOUBT_LEVEL / 2}

_BRIEF_S = 0.6
_FAINT_LEVELS = 20


def judge(track: Track, sensitivity: float, confirm_s: float, visitors: list[Track]) -> Reason:
    """Scores a track that has just been seen, and moves it to its next state."""
    prior = _PRIOR_PER_SENSITIVITY * (sensitivity - 0.5) + _KIND_EVIDENCE.get(track.kind, 0.0)
    if visitors and not track.is_visitor:
        prior += _COMPANY * _kinship(track, visitors)
    terms = track.evidence.terms()
    track.score = score = prior + log_odds(terms)
    if score < NOTHING_LEVEL:
        # Whatever it followed until now was nothing, and an event won't be dated back to that.
        track.began_s = max(track.began_s, track.seen_s - 1 - confirm_s)
    if track.is_visitor:
        is_moving = track.is_stirring and score > _HOLD_LEVEL * math.exp(-2 * terms.crowd)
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


def _kinship(track: Track, visitors: list[Track]) -> float:
    """From 0 to 1: it is beside a visitor that has faded from sight, or it is travelling."""
    is_beside = any(each.state is State.HIDDEN and each.is_beside(track.shape) for each in visitors)
    return 1.0 if is_beside else track.evidence.journey


def _doubt(track: Track, terms: Terms) -> Reason:
    if track.score > 0 and is_doubtful(track):
        return Reason.TOO_BRIEF
    if WEIGHTS.crowd * terms.crowd + WEIGHTS.habit * terms.habit < max(track.score, DOUBT_LEVEL):
        return Reason.RESTLESS
    if track.evidence.seen_for_s < _BRIEF_S:
        return Reason.TOO_BRIEF
    return Reason.FAINT if is_faint(track) else Reason.IN_PLACE
