"""A section file that is being taught, step by step. Each step is one transaction."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np
import shapely

from xylem_core.detection.teaching.classifier import balanced_sample
from xylem_core.detection.teaching.traits import enlarged
from xylem_core.errors import InputError
from xylem_core.schema.coordinates import to_pixels
from xylem_core.schema.settings import Answer, Example, Lesson
from xylem_core.section.candidates import Candidates, Taught
from xylem_core.section.features import annotated
from xylem_core.section.store import SectionFile, updating

Shared = Sequence[tuple[float, list[Example]]]  # the pixel size and the examples of each section


class Pupil:
    """Keeps the candidates between steps, for as long as nothing else changes the file."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        self._kept: tuple[object, Candidates] | None = None

    def examples(self) -> tuple[float, list[Example]]:
        """The section's pixel size in µm, and what its corrections and answers show."""
        with self._step() as (store, candidates):
            return store.info.pixel_size, candidates.examples(store.info.settings.lesson.answers)

    def learn(self, shared: Shared = ()) -> Taught:
        """Learn from this section, and from others. What earlier lessons took from further ones stays."""
        with self._step() as (store, candidates):
            return _learn(store, candidates, store.info.settings.lesson.answers, shared)

    def question(self) -> shapely.Polygon | None:
        """The outline in mm to ask about next."""
        with self._step() as (store, candidates):
            return candidates.question(store.info.settings.lesson)

    def answer(self, outline: shapely.Polygon, is_vessel: bool) -> Taught:
        """Learn from one more verdict."""
        with self._step() as (store, candidates):
            pixels = to_pixels(outline, store.info.pixel_size)
            place = pixels.point_on_surface()
            new = Answer(place.x, place.y, pixels.area, is_vessel)
            return _learn(store, candidates, [*store.info.settings.lesson.answers, new], ())

    def take_back(self) -> Taught:
        """Learn without the last answer."""
        with self._step() as (store, candidates):
            if not store.info.settings.lesson.answers:
                raise InputError("There is no answer to take back.")
            return _learn(store, candidates, store.info.settings.lesson.answers[:-1], ())

    def forget(self) -> Taught:
        """Drop the lesson and the answers."""
        with self._step() as (store, candidates):
            store.info.settings = store.info.settings.changed(lesson=Lesson())
            return candidates.apply(store)

    @contextmanager
    def _step(self) -> Iterator[tuple[SectionFile, Candidates]]:
        kept, self._kept = self._kept, None
        with updating(self.path) as store:
            if not store.info.model:
                raise InputError(f"{self.path} has no vessels to teach about. Segment its image first.")
            candidates = kept[1] if kept and kept[0] == _state(store) else Candidates(store)
            changes = store.db.total_changes, store.info.settings
            yield store, candidates
            unchanged = (
                kept and kept[1] is candidates and changes == (store.db.total_changes, store.info.settings)
            )
            self._kept = kept if unchanged else (_state(store), candidates)


def _state(store: SectionFile) -> object:
    return store.digest(), store.info.image, annotated(store.writable("vessels")).tolist()


def _learn(store: SectionFile, candidates: Candidates, answers: list[Answer], shared: Shared) -> Taught:
    info = store.info
    new = [
        msgspec.structs.replace(
            example, traits=enlarged(np.array(example.traits), size / info.pixel_size).round(2).tolist()
        )
        for size, examples in shared
        for example in examples
    ]
    renewed = {example.image for example in new}
    others = [example for example in info.settings.lesson.examples if example.image not in renewed] + new
    others = [example for example in others if not info.checksum.startswith(example.image)]
    others = [others[i] for i in balanced_sample(np.array([example.is_vessel for example in others], bool))]
    info.settings = info.settings.changed(lesson=Lesson(others + candidates.examples(answers), answers))
    return candidates.apply(store)
