"""Winnow on a live stream: answer each JSON line, then learn from it if it has a label."""

import contextlib
import io
import json
import signal
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from typing import Any, TextIO

import numpy as np
import pyarrow as pa

from ..cluster.runner import log
from ..corpus import InputError, labels
from ..corpus.columns import Request, key
from ..corpus.stream import Line, arrivals
from ..kernels.alphabet import is_foreign, widen
from ..kernels.characters import PAPER_NGRAMS, Vocabulary, evened
from ..kernels.winnow import AVERAGED, UNLABELLED, UNTUNED, Learner, decide
from . import runs
from .folders import open_folder
from .options import WinnowOptions
from .predict import load_model
from .sides import MAX_CLASSES
from .winnow import with_ngrams_read
from .winnow_model import WinnowModel

FILES = ("model.json",)
_OPTIONS = ("label", "text", "where", "bins", "ngrams", "alphabet", "alpha", "beta", "margin", "note")
_PATIENCE = 100  # lines, before saying that none has a label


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
    """Read the binary `source` until it ends or a signal stops it, save the model, and return the summary.

    `settings` are fields of `WinnowOptions`.
    """
    model, options = _start(resume, label, settings)
    request, pupil = replace(Request.of(options), preferred=(model.columns["text"], None)), _Pupil(model, options)
    with open_folder(output, overwrite, FILES, []) as folder, _signals_stop_once() as disarm:
        if folder and (earlier := folder.path / runs.SUMMARY).exists() and "stream" not in runs.read_json(earlier):
            raise InputError(f"{output} holds a study, whose report a stream would not replace. Choose another -o.")
        try:
            with contextlib.suppress(KeyboardInterrupt):
                for lines in arrivals(source, request):
                    answers.write("".join(json.dumps(answer) + "\n" for answer in pupil.answer(lines)))
                    answers.flush()
                disarm()
        finally:
            disarm()
            pupil.grow()
            shown = asdict(options) | {"stream": True}
            summary = runs.summarise("winnow", shown, None, stream=dict(pupil.tally), classes=model.classes)
            if folder:
                folder.write({FILES[0]: model.to_json()}, summary)
    return summary


@contextlib.contextmanager
def _signals_stop_once() -> Iterator[Callable[[], None]]:
    """The first signal interrupts, unless disarmed. No later one may cut the saving short."""
    armed = [True]

    def stop(*_: object) -> None:
        if armed and armed.pop():
            raise KeyboardInterrupt

    names = ("SIGINT", "SIGTERM", "SIGHUP") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    earlier = {n: signal.signal(n, stop) for n in numbers if signal.getsignal(n) != signal.SIG_IGN}  # as under nohup
    try:
        yield armed.clear
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _start(
    resume: runs.Folder | None, label: str | None, settings: dict[str, Any]
) -> tuple[WinnowModel, WinnowOptions]:
    model = None if resume is None else load_model(resume)
    if model is not None and not isinstance(model, WinnowModel):
        raise InputError(f"{resume} is not a run of winnow.")
    options = WinnowOptions(label=label or (model.columns["label"] if model else None) or "", **settings)
    defaults = asdict(WinnowOptions(label=options.label))
    if unused := [name for name, value in asdict(options).items() if name not in _OPTIONS and value != defaults[name]]:
        raise InputError(f"--{unused[0].replace('_', '-')} does not apply to --stream.")
    given = {name: values for name in ("alpha", "beta", "margin") if (values := getattr(options, name))}
    if any(len(values) > 1 for values in given.values()):
        raise InputError("A stream is not tuned, so --alpha, --beta and --margin take one value each.")
    if model is None:
        vocabulary = Vocabulary(PAPER_NGRAMS)
        model = WinnowModel.of(options, [], vocabulary, Learner.untrained(UNTUNED, len(vocabulary), 0), {})
    if (options.bins and options.bins != model.bins) or key(options.label) != key(model.columns["label"] or ""):
        raise InputError(f"The model in {resume} has another --label or --bins, which a resumed stream keeps.")
    if model.kept_labels and key(options.label) not in map(key, options.where):
        options = replace(options, where={**options.where, options.label: model.kept_labels})
    options = with_ngrams_read(options)
    for ngram in options.own_ngrams or ():
        model.vocabulary.add(ngram)
    model.learner.setting = replace(model.learner.setting, **{name: values[0] for name, values in given.items()})
    model.confusion = {}  # it described the weights as they were
    return model, options


class _Pupil:
    """Answers lines and learns from them. An answer does not depend on how many lines arrived together."""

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
        answers += self._score(waiting)
        if not self.model.classes and self.tally["lines"] - len(lines) < _PATIENCE <= self.tally["lines"]:
            log.info("No line has been learned from yet. Do --label and --where name keys that the lines have?")
        return answers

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
            if len(self.numbers) > 2:
                log.info("Line %s brings the new class %r. --where can keep it out.", line.number, name[:40])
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
