"""Loss terms. Each module has `Options` and `loss(prediction, batch, options) -> Tensor`.

A recipe's terms are added up. A term must ignore clips whose truth it does not know.
"""
