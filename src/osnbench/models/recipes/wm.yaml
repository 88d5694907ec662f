card:
  title: WM, second in the Deepfake Detection Challenge
  source: github.com/cuihaoleo/kaggle-dfdc
  input: One RGB face crop at a time. The published size needs faces.max_size 299.
  known: >-
    Xception under WS-DAN, which in training crops to and drops the regions that the network
    attends to most.
  chosen: >-
    Only the Xception network, without the entry's EfficientNet-B3 twin and plain Xception, and
    started from ImageNet. Eight attention maps; size, margin and schedule. The CPU size has
    EfficientNet-B0.
  reported: Log loss 0.428 on the challenge's private test set.
input: {size: 299, margin: 1.3}
network: {kind: ws_dan, backbone: legacy_xception.tf_in1k}
augment: [flip, colour, compress]
training: {steps: 100000, batch_size: 16, learning_rate: 2.0e-4, validations: 20}
small:
  input: {size: 128}
  network: {backbone: efficientnet_b0.ra_in1k}
  training: {steps: 120, batch_size: 8, learning_rate: 1.0e-3, validations: 2}
