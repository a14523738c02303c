"""The recipe that `course train` follows where no flag says otherwise."""

from __future__ import annotations

import math
from dataclasses import replace

from course_utils.qa import RECIPES, Recipe
from course_utils.weights import Base, SavedReader

# One pass over a few dozen questions is only a few steps, so a small file is repeated.
ENOUGH_QUESTIONS, MOST_EPOCHS = 400, 5


def default_recipe(
    questions: int, start: Base | SavedReader, name: str = "laptop", lora_rank: int | None = None
) -> Recipe:
    """One of `RECIPES`, fitted to the number of questions, the starting point and the LoRA rank."""
    recipe = RECIPES[name]
    if name == "laptop":
        recipe = replace(recipe, epochs=min(math.ceil(ENOUGH_QUESTIONS / questions), MOST_EPOCHS))
        if isinstance(start, SavedReader):  # it has something to forget, so it takes smaller steps
            recipe = replace(recipe, reading=start.reading, lora_rank=start.lora_rank, rate=recipe.rate / 2)
    if lora_rank is not None:
        recipe = replace(recipe, lora_rank=lora_rank)
    if recipe.lora_rank == 0:
        recipe = replace(recipe, rate=RECIPES["published"].rate)  # LoRA's rate would wreck the full weights
    return recipe
