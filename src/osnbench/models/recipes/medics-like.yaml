card:
  title: After The Medics, fifth in the Deepfake Detection Challenge
  source: IQT Labs, blog post on the Deepfake Detection Challenge, part 2
  input: 32 contiguous RGB face crops.
  known: >-
    Seven models, built mostly on three 3-D and two 2-D networks, on at least 30 contiguous
    frames.
  chosen: >-
    Five equally weighted networks and all sizes. The 3-D ones are ImageNet networks with a
    convolution across frames in each block. The CPU size has one network of each sort.
input: {size: 224, margin: 1.3, protocol: clips1x32}
augment: [flip, affine, colour, compress]
training: {steps: 50000, batch_size: 32, learning_rate: 2.0e-4, validations: 10}
members:
  - &video
    network: {kind: inflated, backbone: resnet18.a1_in1k}
    input: {size: 112, length: 32}
    training: {batch_size: 8}
  - {<<: *video, network: {kind: inflated, backbone: resnet34.a1_in1k}}
  - {<<: *video, network: {kind: inflated, backbone: resnet50.a1_in1k}}
  - network: {kind: frame, backbone: resnet50.a1_in1k}
  - network: {kind: frame, backbone: efficientnet_b0.ra_in1k}
small:
  input: {size: 96}
  training: {steps: 120, batch_size: 16, learning_rate: 5.0e-4, validations: 2}
  members:
    - network: {kind: inflated, backbone: efficientnet_b0.ra_in1k}
      input: {size: 64, length: 32}
      training: {steps: 60, batch_size: 4, learning_rate: 1.0e-3}
    - network: {kind: frame, backbone: resnet18.a1_in1k}
