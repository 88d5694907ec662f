card:
  title: After Eighteen Years Old, fourth in the Deepfake Detection Challenge
  source: IQT Labs, blog post on the Deepfake Detection Challenge, part 2
  input: RGB face crops, singly and in sequences of 32.
  known: EfficientNet, Xception, ResNet and SlowFast networks, with a tailored fusion of scores.
  chosen: >-
    One network of each kind and all sizes. Fusion is a weighted mean in which SlowFast counts
    as much as the frame networks together. SlowFast's slow pathway starts from ImageNet, not
    Kinetics. The CPU size has EfficientNet-B0, ResNet-18 and 8 frames, and no Xception.
input: {size: 224, margin: 1.3, protocol: clips1x32}
augment: [flip, affine, colour, blur, noise, compress]
training: {steps: 50000, batch_size: 32, learning_rate: 2.0e-4, validations: 10}
members:
  - network: {kind: frame, backbone: tf_efficientnet_b3.ns_jft_in1k}
  - network: {kind: frame, backbone: legacy_xception.tf_in1k}
  - network: {kind: frame, backbone: resnet50.a1_in1k}
  - network: {kind: slowfast, backbone: resnet50.a1_in1k}
    input: {length: 32}
    training: {batch_size: 8}
    weight: 3
small:
  input: {size: 96, protocol: null}
  training: {steps: 100, batch_size: 16, learning_rate: 5.0e-4, validations: 2}
  members:
    - network: {kind: frame, backbone: efficientnet_b0.ra_in1k}
    - network: {kind: frame, backbone: resnet18.a1_in1k}
    - network: {kind: slowfast, backbone: resnet18.a1_in1k}
      input: {length: 8}
      training: {steps: 60, batch_size: 6}
      weight: 2
