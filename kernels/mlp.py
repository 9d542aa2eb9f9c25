"""A perceptron with one hidden layer of rectifiers, trained by Adam with dropout. NumPy and CuPy run the same code."""

from dataclasses import dataclass

import numpy as np

from .dense import Arrays
from .engines import array_module, exclusive, to_host
from .points import softmax

HIDDEN, EPOCHS, RATE, DROPOUT = 128, 30, 0.003, 0.3
_BATCHES, _SMALLEST_BATCH, _FEWEST_STEPS, _DECAY = 32, 64, 200, 0.1


@dataclass(frozen=True)
class MLP(Arrays):
    inner: np.ndarray
    inner_biases: np.ndarray
    outer: np.ndarray
    outer_biases: np.ndarray

    @classmethod
    def fit(
        cls,
        rows: np.ndarray,
        labels: np.ndarray,
        n_classes: int,
        gpu: bool = False,
        seed: int = 0,
        hidden: int = HIDDEN,
        epochs: int = EPOCHS,
        rate: float = RATE,
        dropout: float = DROPOUT,
    ) -> MLP:
        """For standardised columns. Every draw is made on the host, so both devices take the same steps."""
        xp, rng, (n_rows, width) = array_module(gpu), np.random.default_rng(seed), rows.shape
        size = min(n_rows, max(_SMALLEST_BATCH, n_rows // _BATCHES))
        n_steps = max(_FEWEST_STEPS * epochs // EPOCHS, epochs * n_rows // size)
        order = np.concatenate([rng.permutation(n_rows) for _ in range(n_steps * size // n_rows + 1)])
        first = [
            rng.normal(0, width**-0.5, (width, hidden)),
            np.zeros(hidden),
            np.zeros((hidden, n_classes)),
            np.zeros(n_classes),
        ]
        # Drawing a mask for each step would take longer than the step, so each takes a random window of one.
        masks = (rng.random((size + 4096, width + hidden), np.float32) >= dropout) / np.float32(1 - dropout)
        with exclusive(xp):
            rows, targets, masks = (xp.asarray(a, np.float32) for a in (rows, np.eye(n_classes)[labels], masks))
            weights, order = xp.asarray(np.concatenate([part.ravel() for part in first]), np.float32), xp.asarray(order)
            parts = np.split(weights, np.cumsum([part.size for part in first])[:-1].tolist())
            model = cls(
                *(part.reshape(like.shape) for part, like in zip(parts, first, strict=True))
            )  # views of `weights`
            momentum, power = xp.zeros_like(weights), xp.zeros_like(weights)
            for step, window in enumerate(rng.integers(4096, size=n_steps).tolist()):
                batch = order[step * size : (step + 1) * size]
                slopes = model.slopes(rows[batch], targets[batch], masks[window : window + size])
                momentum += 0.1 * (slopes - momentum)
                power += 0.01 * (slopes * slopes - power)
                pace, unbiased = rate * (1 - step / n_steps), (1 - 0.99 ** (step + 1)) ** 0.5 / (1 - 0.9 ** (step + 1))
                weights *= 1 - pace * _DECAY
                weights -= pace * unbiased * momentum / (xp.sqrt(power) + 1e-8)
            return cls(*(to_host(part).copy() for part in vars(model).values()))

    def slopes(self, rows: np.ndarray, targets: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """Of the mean cross-entropy, for all weights in a row. `masks` scale the inputs, then the hidden units."""
        rows = rows * masks[:, : rows.shape[1]]
        sums = rows @ self.inner + self.inner_biases
        gates = (sums > 0) * masks[:, rows.shape[1] :]
        hidden = sums * gates
        errors = (softmax(hidden @ self.outer + self.outer_biases) - targets) / len(rows)
        blame = errors @ self.outer.T * gates
        return np.concatenate([(rows.T @ blame).ravel(), blame.sum(0), (hidden.T @ errors).ravel(), errors.sum(0)])

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """Probabilities."""
        return softmax(
            np.maximum(rows @ self.inner + self.inner_biases, 0) @ self.outer.astype(float) + self.outer_biases
        )
