card:
  title: EfficientNet frame baseline
  source: Tan and Le, "EfficientNet", ICML 2019, arXiv 1905.11946
  input: One RGB face crop at a time.
  known: An ImageNet classifier. Tuned on face crops, it is the field's usual baseline.
  chosen: B0, one logit, light geometric and colour augmentation, no platform channels.
input: {size: 224, margin: 1.3}
network: {kind: frame, backbone: efficientnet_b0.ra_in1k}
augment: [flip, affine, colour]
training: {steps: 20000, batch_size: 32, learning_rate: 5.0e-4, validations: 10}
small:
  input: {size: 128}
  training: {steps: 400, batch_size: 16, learning_rate: 1.0e-3, validations: 4}
