"""A regression is parts that combine.

- A *predictor* turns a formula, an offset and any random `effects` into η = offset + X β. It holds
  the `prior` of the coefficients β.
- A *likelihood* says how an outcome is distributed, given its η and some named parameters.
- A *parameter* of the likelihood is a number, a prior, or a predictor of its own.
- A *wrapper*, such as censoring, makes one likelihood from another.

`base.Regression` has the keys that state these parts, and each family adds a likelihood to it.
`parts` holds them once they have met the data, and `assembly` makes of them a structure for the
particle engine. In `linear`, the normal likelihood lets β be integrated out exactly.
"""
