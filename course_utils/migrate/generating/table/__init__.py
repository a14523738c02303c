"""What each of Paddle's layers and operations becomes. Importing it fills `rules.RULES`.

Each row has examples, from which its test and its line in docs/operations.md are made. They may use the float tensors
`x` and `y` (batch, length, 4), `image` (batch, 4, height, width) and `ids` (batch, length), whose values are 0 to 3.
A rule whose last parameters are `_result` or `_mode` is given what the call returned, or whether the model trains.
`_ever(condition)` tells whether a condition holds at this line of the model for any of the examples.
"""

from course_utils.migrate.generating.table import (
    arithmetic,
    convolutions,
    functional,
    graphs,
    layers,
    losses,
    making,
    norms,
    picking,
    pixels,
    products,
    resizing,
    shapes,
    spectra,
    windows,
)
