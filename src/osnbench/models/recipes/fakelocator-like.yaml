card:
  title: FakeLocator-like
  source: >-
    Huang et al., "FakeLocator: Robust Localization of GAN-Based Face Manipulations", IEEE TIFS
    2022, arXiv 2001.09598
  input: One RGB face crop at a time.
  known: >-
    From the abstract: a segmentation network draws a grey fakeness map. From others' accounts:
    the target is the difference from the real image, a face-parsing map weights the encoder's
    features, and the network is DeepLabv3 on ResNet-101 at 224 px with a classifier on the encoder.
  chosen: >-
    The attention comes from landmarks, not a face parser. The difference saturates at 6 grey
    levels and is learnt with cross-entropy, not L1, so that 0.5 is a usable cut; without an aligned
    source the mask is the target. The decoder has one skip connection. Both classes are augmented,
    since augmenting reals alone would mark them. There is no clustering step.
input: {size: 224, margin: 1.4}
network: {kind: fakelocator, backbone: resnet101.a1h_in1k}
augment: [fakeness_map, flip, affine, colour]
losses: [label, mask]
training: {steps: 50000, batch_size: 32, learning_rate: 2.0e-4, warmup: 0.02, validations: 10}
small:
  input: {size: 96}
  network: {backbone: resnet18.a1_in1k, depth: 3, width: 32, rates: [1, 2]}
  training: {steps: 600, batch_size: 16, learning_rate: 2.0e-3, warmup: 0.1, validations: 4}
