extends: iqt-xception
card:
  title: IQT Labs, BiLSTM with attention
  input: A sequence of RGB face crops.
  known: >-
    Xception's features of 30 frames at 10 a second go through two BiLSTM layers, an attention
    layer and a linear unit.
  chosen: >-
    The frame network trains alongside the head, on a loss of its own, and not before it. The
    layer widths and schedule. The CPU size has EfficientNet-B0 and 4 frames.
input: {length: 30, protocol: clips1x30s3}
network:
  kind: bilstm
  frames: {kind: frame, backbone: legacy_xception.tf_in1k}
training: {steps: 20000, batch_size: 4}
small:
  input: {length: 4}
  network:
    frames: {backbone: efficientnet_b0.ra_in1k}
    hidden: 64
  training: {steps: 120, batch_size: 8, learning_rate: 1.0e-3}
