card:
  title: Common forgery features-like
  source: >-
    Yu et al., "Improving Generalization by Commonality Learning in Face Forgery Detection", IEEE
    TIFS 2022, doi 10.1109/TIFS.2022.3146781. It is the likeliest match for ST-DDL's "CFFs".
  input: One RGB face crop at a time.
  known: >-
    From the abstract alone: a U-Net for each forgery method learns from triplet, localization and
    classification losses that are weighted automatically; a common extractor then learns under
    their supervision, and is the one used on unseen forgeries.
  chosen: >-
    ResNet-50 encoders, four specialists, uncertainty weighting, and one run whose first 40% trains
    the specialists. The common extractor matches the pooled features of each clip's specialist by
    squared error, beside its own two losses.
input: {size: 256, margin: 1.4}
network: {kind: common_features, backbone: resnet50.a1_in1k, first_stage: 0.4}
augment: [flip, affine, colour]
losses: [label, mask]
training: {steps: 80000, batch_size: 32, learning_rate: 2.0e-4, warmup: 0.02, validations: 10}
small:
  input: {size: 96}
  network: {backbone: resnet18.a1_in1k, depth: 3, width: 32, specialists: 2}
  training: {steps: 700, batch_size: 16, learning_rate: 3.0e-3, warmup: 0.1, validations: 2}
