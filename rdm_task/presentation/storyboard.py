"""Pictures of a design's trials and pages, from the scenes that the window shows."""

from collections.abc import Iterator
from itertools import pairwise, zip_longest
from typing import NamedTuple

from PIL import Image

from rdm_task.common.words import counted
from rdm_task.design import Condition, font_path
from rdm_task.design.fonts import drawing_problem
from rdm_task.design.resolved_parts import Pairs, ResolvedPart, Variant
from rdm_task.design.schedule import Slot
from rdm_task.design.scoring import Outcome, ScoreState, Tally
from rdm_task.design.steps import Step
from rdm_task.design.timing import DRAWN, Drawn
from rdm_task.design.wording import shown_sentences
from rdm_task.presentation.display import Label, Scene
from rdm_task.presentation.paint import paint
from rdm_task.presentation.screens import Screens
from rdm_task.session.pages import Page, named_pages, steps_after_pages, steps_before_pages
from rdm_task.session.sequencer import TrialResult
from rdm_task.session.trial import Trial
from rdm_task.stimulus.film import draw_dots

SCREEN_PX = (800, 600)
SHRINK = 2
SCREEN_HEIGHT_DEG = 20
LINE_PX = 28
MARGIN_PX = 8
CAPTION_SCALE_PX = 460
MOST_ROWS = 16
MOST_PAGES = 400
PAGE_COLUMNS = 4
_FIRST = "opening the session"
IMAGINED_BLOCK = Tally(answers=10, correct=8, total_rt_s=10.0, points=8, time_s=30.0)
"""Fills the placeholders of a page that follows some trials."""


class _Row(NamedTuple):
    title: str
    screens: list[tuple[str, Image.Image]]
    """Each with its caption."""


def storyboard(condition: Condition, trials: list[Trial]) -> Image.Image:
    """A row for each kind of trial, of any group, with a correct answer."""
    kinds = _kinds(trials)
    shown = sorted(kinds[:MOST_ROWS], key=_title)
    rows = [_Row(_title(trial), _trial_screens(condition, trial)) for trial in shown]
    if n_left := len(kinds) - len(shown):
        rows.append(_Row(f"Not shown: {counted(n_left, 'more kind')} of trial", []))
    return _sheet(condition, rows)


def page_board(condition: Condition, trials: list[Trial]) -> Image.Image:
    """Every page that any group can meet, and the feedback that is not for a correct answer."""
    pages = list(every_page(condition, trials).items())
    pictures = [
        (caption, _painted(_blank(condition), scene, condition))
        for scene, caption in pages[:MOST_PAGES]
    ]
    starts = range(0, len(pictures), PAGE_COLUMNS)
    rows = [_Row("", pictures[start : start + PAGE_COLUMNS]) for start in starts]
    if n_left := len(pages) - len(pictures):
        rows.append(_Row(f"Not shown: {counted(n_left, 'more page')}", []))
    return _sheet(condition, rows)


def every_page(condition: Condition, trials: list[Trial]) -> dict[Scene, str]:
    """Each different page once, and its caption. `trials` are those of one session."""
    screens = Screens(condition, 1 / SCREEN_HEIGHT_DEG)
    state = ScoreState(tally=IMAGINED_BLOCK)
    steps = _outside_steps(screens, [trial.slot for trial in trials])
    pages = {scene: caption for scene, caption in steps.items() if caption.startswith(_FIRST)}
    for caption, sentence in _pages_in_turn([trial.slot for trial in trials]):
        pages.setdefault(screens.page(sentence, state, passable=True), caption)
    pages |= steps
    if closing := screens.closing(state):
        pages.setdefault(screens.page(closing, state, passable=True), "closing")
    if "waiting" in shown_sentences(condition):
        pages.setdefault(screens.waiting(state), "waiting")
    pages |= _outcome_pages(screens, _kinds(trials)[:MOST_PAGES])
    pages.setdefault(screens.paused(state, ""), "paused")
    if resumed := screens.say(condition.text.resumed, state):
        pages.setdefault(screens.page(resumed, state, passable=True), "resumed")
    pages.setdefault(screens.cannot_save("(the cause)", state), "cannot_save")
    return pages


def _outside_steps(screens: Screens, slots: list[Slot]) -> dict[Scene, str]:
    """Those of every group, whatever is answered."""
    state = ScoreState(tally=IMAGINED_BLOCK)
    pages: dict[Scene, str] = {}
    for slot in {slot.part.address: slot for slot in slots}.values():
        for group in slot.part.trials_by_group():
            theirs = slot._replace(variant=Variant(group))
            lists = {
                _FIRST: steps_before_pages(None, theirs, state)
                if slot.part is slots[0].part
                else [],
                f"opening of {slot.part.name}": steps_after_pages(None, theirs, state),
                "closing": steps_before_pages(theirs, None, state),
            }
            for name, steps in lists.items():
                for due in steps:
                    scene = screens.step(due.step, due.settings, state)
                    pages.setdefault(scene, f"{name}{_when(due.step)}")
    return pages


def _when(step: Step) -> str:
    conditions = tuple((name, " or ".join(wanted)) for name, wanted in step.when.items())
    return f" ({_in_words(conditions)})" if conditions else ""


def _pages_in_turn(slots: list[Slot]) -> Iterator[tuple[str, str]]:
    """Each caption and sentence. A page that differs between groups comes once for each."""
    for last, slot in _turns(slots):
        state = ScoreState(tally=IMAGINED_BLOCK) if last else ScoreState()
        by_group = {
            group: named_pages(last, slot._replace(variant=Variant(group)), state)
            for group in slot.part.trials_by_group()
        }
        readers: dict[tuple[str, Page], list[Pairs]] = {}
        for pages in zip_longest(*by_group.values()):
            for group, page in zip(by_group, pages, strict=True):
                if page:
                    readers.setdefault(page, []).append(group)
        for (name, page), groups in readers.items():
            yield _caption(name, groups), page.sentence


def _caption(name: str, readers: list[Pairs]) -> str:
    """With the levels that everyone who meets the page has in common."""
    common = tuple(pair for pair in readers[0] if all(pair in one for one in readers))
    return f"{name} ({_in_words(common)})" if common else name


def _turns(slots: list[Slot]) -> Iterator[tuple[Slot | None, Slot]]:
    """The places where pages can come: each opening that a group can have, and each new block."""
    first = slots[0]
    yield None, first
    if first.part.spec.movable and first.condition.part_order != "listed":
        openers = {slot.part.address: slot for slot in slots if slot.part.spec.movable}
        yield from ((None, slot) for slot in openers.values())
    seen = set()
    for last, slot in pairwise(slots):
        turn = last.part.address, slot.part.address
        if (last.block != slot.block or last.part is not slot.part) and turn not in seen:
            seen.add(turn)
            yield last, slot


def _outcome_pages(screens: Screens, kinds: list[Trial]) -> dict[Scene, str]:
    names: dict[Scene, str] = {}
    readers: dict[Scene, list[Pairs]] = {}
    for trial in kinds:
        for name, scene in _other_outcomes(screens, trial):
            names.setdefault(scene, f"{name}, in practice" if trial.practice else name)
            readers.setdefault(scene, []).append(trial.slot.part.acting_levels(trial.slot.variant))
    return {scene: _caption(name, readers[scene]) for scene, name in names.items()}


def _other_outcomes(screens: Screens, trial: Trial) -> Iterator[tuple[str, Scene]]:
    timing = trial.settings.timing
    scoring = trial.settings.scoring
    can_boost = scoring.has_boosts and not (trial.practice or trial.slot.part.spec.staircase)
    if can_boost:
        yield "start, with a boost", screens.ready(trial, ScoreState(boosts=1), can_boost=True)
    can_happen: dict[Outcome, object] = {
        "wrong": True,
        "missed": timing.deadline_s,
        "too_slow": timing.too_slow_s,
        "too_fast": timing.too_fast_s,
        "bought": can_boost,
        "opted_out": trial.settings.answers.opt_out,
    }
    for outcome in filter(can_happen.get, can_happen):
        if "feedback" in dict(trial.closing(outcome)):
            yield f"feedback: {outcome}", screens.feedback(trial, _result(trial, outcome))


def _result(trial: Trial, outcome: Outcome) -> TrialResult:
    """As if this were the first trial that counts."""
    before = ScoreState(boosts=1 if outcome == "bought" else 0)
    correct = outcome not in ("wrong", "missed", "opted_out")
    scored = trial.settings.scoring.judged(before, outcome, trial.direction, correct)
    after = before if trial.practice else scored
    return TrialResult(outcome, correct, before, after, {}, [], 0, 0, 0)


def _kinds(trials: list[Trial]) -> list[Trial]:
    """A trial of each kind, even one that this session lacks. Each level comes in early."""
    examples: dict[ResolvedPart, dict[Variant, Slot]] = {}
    for trial in sorted(trials, key=lambda trial: trial.practice):
        examples.setdefault(trial.slot.part, {}).setdefault(trial.slot.variant, trial.slot)
    kinds: dict[tuple[bool, str], Slot] = {}
    for part, slots in examples.items():
        for variant in part.variants():
            slot = slots.get(variant) or next(iter(slots.values()))
            settings = part.settings(variant)
            kind = slot.practice, settings.model_dump_json()
            kinds.setdefault(kind, slot._replace(variant=variant, settings=settings))

    novel: list[Slot] = []
    others: list[Slot] = []
    seen: set[object] = set()
    for slot in kinds.values():
        features = {slot.part.name, *slot.variant.levels}
        (others if features <= seen else novel).append(slot)
        seen |= features
    return [Trial.of(slot, session_seed=0) for slot in (*novel, *others)]


def _title(trial: Trial) -> str:
    slot = trial.slot
    part = slot.part.name if trial.practice or "part" in trial.columns else ""
    levels = _in_words((*slot.part.acting_levels(slot.variant), *slot.variant.cells))
    return ", ".join(filter(None, [part, levels])) or "A trial"


def _in_words(levels: Pairs) -> str:
    return ", ".join(f"{name}: {level}" for name, level in levels)


def _trial_screens(condition: Condition, trial: Trial) -> list[tuple[str, Image.Image]]:
    settings = trial.settings
    before = ScoreState()
    height_deg = max(SCREEN_HEIGHT_DEG, 1.1 * settings.span_deg)
    screens = Screens(condition, 1 / height_deg)
    row = _step_screens(screens, trial, "before")
    for name, duration_s in (*trial.phases, *trial.closing("correct")):
        if name == "after":
            row += _step_screens(screens, trial, name)
            continue
        if name == "start":
            scene = screens.ready(trial, before, can_boost=False)
        elif name == "feedback":
            scene = screens.feedback(trial, _result(trial, "correct"))
        else:
            scene = screens.phase(name, trial, before)
        caption = f"{name}: {_length(trial, name, duration_s)}"
        if {"response": "respond", "feedback": "correct"}.get(name, name) in settings.heard_sounds:
            caption += ", with a sound"
        if name != "motion":
            row.append((caption, _painted(_blank(condition), scene, condition)))
            continue
        for step, words in _segment_captions(trial) or [(0, caption)]:
            picture = _blank(condition)
            _add_dots(picture, trial, step, height_deg)
            row.append((words, _painted(picture, scene, condition)))
    return row


def _step_screens(screens: Screens, trial: Trial, phase: str) -> list[tuple[str, Image.Image]]:
    condition = screens.condition
    row = []
    for step in getattr(trial.settings, phase):
        length = f"{step.duration_s:g} s" if step.duration_s else "until a key"
        if step.deadline_s:
            length += f" or the {step.deadline_s:g} s deadline"
        if step.sound:
            length += ", with a sound"
        scene = screens.step(step, trial.settings, ScoreState())
        picture = _painted(_blank(condition), scene, condition)
        row.append((f"{phase}{_when(step)}: {length}", picture))
    return row


def _segment_captions(trial: Trial) -> list[tuple[int, str]]:
    """Each segment's first step, and its name and length."""
    captions = []
    for name, step in trial.course.first_steps.items():
        length = trial.settings.segments[name].duration_s
        words = f"{length:g} s" if isinstance(length, float) else str(length).partition(" (")[0]
        if length is None:
            is_rest = trial.stimulus_s and name != trial.settings.rt_segment
            words = "the rest of the viewing time" if is_rest else _length(trial, "motion", None)
        captions.append((step, f"{name}: {words}"))
    return captions


def _length(trial: Trial, phase: str, duration_s: float | None) -> str:
    timing = trial.settings.timing
    rating = trial.settings.rating
    length = getattr(timing, DRAWN[phase]) if phase in DRAWN else duration_s
    if length is None:
        limits_s = {"start": None, "rating": rating and rating.deadline_s}
        limit_s = limits_s.get(phase, timing.deadline_s)
        return f"until a key or the {limit_s:g} s deadline" if limit_s else "until a key"
    words = str(length).partition(" (")[0] if isinstance(length, Drawn) else f"{length:g} s"
    return f"{words}, or until a key" if phase == "motion" and timing.answer_ends_dots else words


def _sheet(condition: Condition, rows: list[_Row]) -> Image.Image:
    width, height = (side // SHRINK + MARGIN_PX for side in SCREEN_PX)
    heights = [
        (LINE_PX if row.title else 0) + (LINE_PX + height if row.screens else 0) for row in rows
    ]
    columns = max(len(row.screens) for row in rows)
    sheet = Image.new("RGB", (columns * width + MARGIN_PX, sum(heights)), "white")

    def write(words: str, left: int, top: int, room_px: int) -> None:
        font = font_path("")
        if drawing_problem(words, font):  # a level's name may be in the design's own script
            font = font_path(condition.text.font)
        scale = CAPTION_SCALE_PX
        label = Label(words, "black", 0, width=room_px / scale, height=LINE_PX / scale)
        picture = paint(label, scale, font)
        sheet.paste(picture, (left, top + 2), picture)

    for place, row in enumerate(rows):
        top = sum(heights[:place])
        if row.title:
            write(row.title, 0, top, sheet.width - LINE_PX)
            top += LINE_PX
        for column, (caption, screen) in enumerate(row.screens):
            write(caption, column * width, top, width - LINE_PX)
            sheet.paste(screen, (MARGIN_PX + column * width, top + LINE_PX))
    return sheet


def _painted(picture: Image.Image, scene: Scene, condition: Condition) -> Image.Image:
    """The scene on top of a screen's picture, at the size that it has on a sheet."""
    width_px, height_px = SCREEN_PX
    for element in scene:
        painted = paint(element, height_px, font_path(condition.text.font))
        left = (width_px - painted.width) / 2 + element.x * height_px
        top = (height_px - painted.height) / 2 - element.y * height_px
        picture.paste(painted, (round(left), round(top)), painted)
    return picture.reduce(SHRINK)


def _add_dots(picture: Image.Image, trial: Trial, step: int, height_deg: float) -> None:
    dots = draw_dots(trial.slot.condition, trial.dot_path().frame(step), picture.height, height_deg)
    picture.paste(dots, ((picture.width - picture.height) // 2, 0))


def _blank(condition: Condition) -> Image.Image:
    return Image.new("RGB", SCREEN_PX, condition.colours.background)
