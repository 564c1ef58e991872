"""Which of one event's records call one hook, and when."""

from collections import deque

from stirwatch.model.records import MotionStart, MotionUpdate, Object, Presence, Record, Snapshot
from stirwatch.outputs.hooks.story import Story, Subject
from stirwatch.settings.hooks import HookSettings

_MAX_HELD = 32


class Chooser:
    """A record that comes before its event matches the filters is held until it does."""

    def __init__(self, story: Story) -> None:
        self._story = story
        self._start: MotionStart | None = None
        self._held: deque[Record] = deque(maxlen=_MAX_HELD)
        self._shown_s: dict[Subject, float] = {}  # when the hook last got a picture of each
        self._first_picture: Snapshot | None = None  # in its zones, for if the model fails
        self._latest_picture: Snapshot | None = None  # of what it wants
        self._has_peaked = False

    def choose(self, record: Record, hook: HookSettings) -> list[Record]:
        """Takes each record of the event after the story has, and any that changes the story."""
        wanted = self._wanted(hook)
        is_chosen = record.type in hook.records and hasattr(record, "event")
        if is_chosen and isinstance(record, MotionStart):
            self._start = record
        elif is_chosen and not isinstance(record, Snapshot):
            self._hold(record, hook, wanted)
        chosen = self._release(wanted) if wanted & self._story.seen else []
        if is_chosen and isinstance(record, MotionUpdate) and not hook.objects:
            chosen = [each for each in chosen if each is record]  # it says what the start would
        if self._story.is_unlabelled and (missed := self._first_picture):
            self._first_picture = None
            chosen += self._pictures(missed, hook, wanted)
        if is_chosen and isinstance(record, Snapshot):
            chosen += self._pictures(record, hook, wanted)
        return chosen

    def _wanted(self, hook: HookSettings) -> set[Subject]:
        kinds = () if self._story.is_unlabelled else hook.objects
        return {(zone, kind) for zone in hook.zones or [None] for kind in kinds or [None]}

    def _hold(self, record: Record, hook: HookSettings, wanted: set[Subject]) -> None:
        if isinstance(record, Object) and hook.objects and record.kind not in hook.objects:
            return
        is_soon_outdated = isinstance(record, MotionUpdate | Presence)
        can_wait = isinstance(record, Object) or (hook.objects and not is_soon_outdated)
        if can_wait or wanted & self._story.seen:
            self._held.append(record)

    def _release(self, wanted: set[Subject]) -> list[Record]:
        released: list[Record] = [self._start] if self._start else []
        self._start = None
        for _ in range(len(self._held)):
            record = self._held.popleft()
            # The van in the street is not news for the porch, whoever else is there.
            is_elsewhere = isinstance(record, Object) and not any(
                (zone, record.kind) in self._story.seen for zone, _ in wanted
            )
            (self._held if is_elsewhere else released).append(record)
        return released

    def _pictures(
        self, snapshot: Snapshot, hook: HookSettings, wanted: set[Subject]
    ) -> list[Record]:
        shown = self._story.shown_in(snapshot)
        if shows := wanted & shown:
            self._latest_picture = snapshot
        elif not self._latest_picture and any((zone, None) in shown for zone, _ in wanted):
            self._first_picture = self._first_picture or snapshot
        is_news = any(self._is_news(subject, snapshot.offset_s) for subject in shows)
        if is_news:
            self._first_picture = None
            for zone, kind in shows:
                self._shown_s[zone, kind] = self._shown_s[zone, None] = snapshot.offset_s
        is_peak = snapshot.moment == "peak"
        self._has_peaked |= is_peak
        match hook.moment:
            case "peak":  # which may show something else: then the hook gets its own last picture
                is_due = is_peak or (self._has_peaked and is_news)
                return [self._latest_picture] if is_due and self._latest_picture else []
            case "start":
                is_due = is_news
            case "both":
                is_due = is_news or is_peak
            case _:
                is_due = hook.moment in (snapshot.moment, "all")
        return [snapshot] if shows and is_due else []

    def _is_news(self, subject: Subject, offset_s: float) -> bool:
        shown_s = self._shown_s.get(subject)
        return shown_s is None or self._story.has_left(subject, shown_s, offset_s)
