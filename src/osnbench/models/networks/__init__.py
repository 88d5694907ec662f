"""Networks. Each module has `Options` and `build(options, context) -> nn.Module`.

The module's `forward` takes a `layers.contract.Batch` and returns a `Prediction`. One that
predicts masks sets `localizes = True`. Only parameters with `requires_grad` are trained.
"""
