"""Settings for training a reader, and the order and rates that follow from them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from course_utils.errors import CourseError
from course_utils.qa.windows import Reading


@dataclass(frozen=True)
class Recipe:
    """How to train. The defaults suit a laptop."""

    reading: Reading = Reading()
    layers: int | None = None  # keep only the first so many
    lora_rank: int = 16  # 0 tunes every weight
    rate: float = 4e-4
    head_rate_factor: float = 2.5  # the classifier and the token types start from nothing, so they learn faster
    batch_size: int = 8
    epochs: int = 1
    warmup: float = 0.06
    weight_decay: float = 0.01
    dropout: float = 0.0
    unanswerable: float = 0.06
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.batch_size, self.epochs) < 1 or not 0 < self.rate < 1 or min(self.lora_rank, self.seed) < 0:
            raise CourseError(
                "Batch size and epochs must be 1 or more, rank and seed 0 or more, and the rate in (0, 1)."
            )

    def batches(self, count: int) -> list[np.ndarray]:
        """The indices of every batch of the run. They depend on the seed alone, so a resumed run sees the same."""
        rng = np.random.default_rng(self.seed)
        cuts = range(self.batch_size, count, self.batch_size)
        return [batch for _epoch in range(self.epochs) for batch in np.split(rng.permutation(count), cuts)]

    def rate_at(self, step: int, steps: int) -> float:
        """Linear warm-up, then linear decay. `step` counts from 0."""
        rising = max(1, round(self.warmup * steps))
        return self.rate * min((step + 1) / rising, (steps - step) / (steps - rising + 1))


RECIPES = {
    "laptop": Recipe(),
    # The CMRC 2018 baseline (ymcui/cmrc2018): every weight, sliding windows. It wants an accelerator.
    "published": Recipe(
        reading=Reading(length=512, packed=False, stride=128, match_types=False),
        lora_rank=0,
        rate=3e-5,
        head_rate_factor=1.0,
        batch_size=32,
        epochs=2,
        warmup=0.1,
        dropout=0.1,
        unanswerable=0.0,
    ),
}
