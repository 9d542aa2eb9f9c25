"""Winnow on a live stream: answer each JSON line, then learn from it if it has a label."""

import io
import json
from collections import Counter
from dataclasses import asdict, replace
from typing import Any, TextIO

import numpy as np
import pyarrow as pa

from ..corpus import InputError, labels
from ..corpus.columns import Request
from ..corpus.stream import Line, arrivals
from ..kernels.alphabet import is_foreign, widen
from ..kernels.characters import PAPER_NGRAMS, Vocabulary, evened
from ..kernels.winnow import AVERAGED, UNLABELLED, UNTUNED, Learner, decide
from . import runs
from .options import WinnowOptions
from .predict import load_model
from .sides import MAX_CLASSES
from .winnow import read_ngrams
from .winnow_model import WinnowModel

FILES = ("model.json",)


def run(
    source: io.BufferedIOBase,
    answers: TextIO,
    label: str | None = None,
    *,
    resume: runs.Folder | None = None,
    output: runs.Folder | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """Read the binary `source` to its end, and return the summary. `settings` are fields of `WinnowOptions`.

    The model goes to `output` when the stream ends, however it ends.
    """
    model, options = _start(resume, label, settings)
    output, stream = runs.choose_folder(output, overwrite, FILES, []), _Stream(model, options)
    request = replace(Request.of(options), text=options.text, preferred=(model.columns["text"], None))
    try:
        for lines in arrivals(source, request):
            answers.write("".join(json.dumps(answer) + "\n" for answer in stream.answer(lines)))
            answers.flush()
    finally:
        stream.grow()
        shown = asdict(options) | {"stream": True, "ngrams": read_ngrams(options)}
        summary = runs.summarise("winnow", shown, None, stream=dict(stream.tally), classes=model.classes)
        if output is not None:
            runs.write_folder(output, overwrite, {FILES[0]: model.to_json()}, summary)
    return summary


def _start(
    resume: runs.Folder | None, label: str | None, settings: dict[str, Any]
) -> tuple[WinnowModel, WinnowOptions]:
    model = None if resume is None else load_model(resume)
    if model is not None and not isinstance(model, WinnowModel):
        raise InputError(f"{resume} is not a run of winnow.")
    options = WinnowOptions(label=label or (model.columns["label"] if model else None) or "", **settings)
    given = {name: values for name in ("alpha", "beta", "margin") if (values := getattr(options, name))}
    if any(len(values) > 1 for values in given.values()):
        raise InputError("A stream is not tuned, so --alpha, --beta and --margin take one value each.")
    if model is None:
        vocabulary, columns = Vocabulary(PAPER_NGRAMS), {"text": options.text, "author": None, "label": options.label}
        model = WinnowModel([], vocabulary, Learner.untrained(UNTUNED, len(vocabulary), 0), columns, list(options.bins))
    if options.bins and options.bins != model.bins:
        raise InputError(f"The model in {resume} has other --bins, which a resumed stream keeps.")
    for ngram in read_ngrams(options) or ():
        model.vocabulary.add(ngram)
    model.learner.setting = replace(model.learner.setting, **{name: values[0] for name, values in given.items()})
    model.confusion = {}  # it described the weights as they were
    return model, options


class _Stream:
    """An answer depends only on the lines before it, not on how many of them arrived together."""

    def __init__(self, model: WinnowModel, options: WinnowOptions) -> None:
        self.model, self.is_widened = model, options.alphabet != "ascii"
        self.wanted = [set(map(labels.same_label, values)) for values in options.where.values()]
        self.numbers = {labels.same_label(name): number for number, name in enumerate(model.classes)}
        self.tally = Counter(dict.fromkeys(("lines", "unreadable", "learned", "right", "same_label_as_before"), 0))
        self.previous = UNLABELLED
        self.grow()

    def grow(self) -> None:
        self.model.learner = self.model.learner.grown(len(self.model.vocabulary), len(self.model.classes))

    def answer(self, lines: list[Line]) -> list[dict[str, Any]]:
        answers: list[dict[str, Any]] = []
        waiting: list[tuple[Line, int]] = []
        for line in lines:
            name = self._class_of(line)
            number = self.numbers.get(labels.same_label(name), UNLABELLED) if name else UNLABELLED
            new = widen(self.model.vocabulary, line.text) if name and self.is_widened and is_foreign(line.text) else []
            if new or (name and number == UNLABELLED):
                answers += self._score(waiting)
                answers += self._introduce(line, name, new)
                waiting = []
            else:
                waiting.append((line, number))
        return answers + self._score(waiting)

    def _class_of(self, line: Line) -> str:
        """Empty for a line that is not to be learned from."""
        if line.error or not all(
            labels.same_label(c) in kept for c, kept in zip(line.cells[1:], self.wanted, strict=True)
        ):
            return ""
        name = " ".join(line.cells[0].split())
        if self.model.bins:
            try:
                bands, (band,) = labels.cut(pa.chunked_array([[name]]), self.model.bins)
            except InputError as error:
                line.error, band = str(error), -1
            name = bands[band] if band >= 0 else ""
        if labels.same_label(name) not in self.numbers and name and len(self.numbers) == MAX_CLASSES:
            line.error = f"its class would be one more than the limit of {MAX_CLASSES}"
        return name if labels.same_label(name) and not line.error else ""

    def _introduce(self, line: Line, name: str, ngrams: list[str]) -> list[dict[str, Any]]:
        """A line with a new class or new n-grams is answered without them: they would give its label away."""
        (answer,), label = self._score([(line, UNLABELLED)]), labels.same_label(name)
        if label not in self.numbers:
            self.numbers[label] = len(self.numbers)
            self.model.classes.append(name)
        for ngram in ngrams:
            self.model.vocabulary.add(ngram)
        self.grow()
        self._read([(line, self.numbers[label])])
        return [self._judged(answer, self.numbers[label])]

    def _read(self, waiting: list[tuple[Line, int]]) -> np.ndarray:
        counts = self.model.vocabulary.count(
            evened(pa.chunked_array([[line.text for line, _ in waiting]], pa.large_string()))
        )
        return self.model.learner.read(counts, np.array([number for _, number in waiting]))[AVERAGED]

    def _score(self, waiting: list[tuple[Line, int]]) -> list[dict[str, Any]]:
        if not waiting:
            return []
        scores, classes, answers = self._read(waiting), self.model.classes, []
        chosen = np.minimum(decide(scores), len(classes) - 1).tolist()
        sureness = np.abs(scores[:, 0]) if scores.shape[1] == 1 else scores.max(1)
        for (line, number), guess, score in zip(waiting, chosen, sureness.tolist(), strict=True):
            answer: dict[str, Any] = {"line": line.number} if line.id is None else {"line": line.number, "id": line.id}
            if line.error:
                answer["error"] = line.error
            else:
                answer |= {"predicted": classes[guess] if classes else None, "score": score}
            answers.append(answer if number == UNLABELLED else self._judged(answer, number))
        self.tally.update(lines=len(waiting), unreadable=sum(bool(line.error) for line, _ in waiting))
        return answers

    def _judged(self, answer: dict[str, Any], number: int) -> dict[str, Any]:
        answer["label"] = self.model.classes[number]
        self.tally["learned"] += 1
        self.tally["right"] += answer["label"] == answer["predicted"]
        self.tally["same_label_as_before"] += number == self.previous
        self.previous = number
        return answer
