"""The dock's questions: each call takes one step, and gives the next candidate to ask about."""

from functools import lru_cache
from typing import Any

import shapely

from xylem_core.section.pupil import Pupil
from xylem_core.section.reading import read_info

_pupil = lru_cache(1)(Pupil)


def lesson(path: str, step: str, outline: str | None = None) -> dict[str, Any]:
    """`step` is "learn", "take_back" or "forget", or "vessel" or "other" as the verdict on an outline."""
    pupil = _pupil(path)
    if outline:
        taught = pupil.answer(shapely.from_wkb(outline), step == "vessel")
    else:
        taught = {"learn": pupil.learn, "take_back": pupil.take_back, "forget": pupil.forget}[step]()
    question = None if step == "forget" else pupil.question()
    answers = len(read_info(path).settings.lesson.answers)
    return {"taught": str(taught), "answers": answers, "question": question and question.wkb_hex}
