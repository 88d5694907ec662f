extends: stddl-small
card:
  title: ST-DDL, robust
  source: osnbench
  input: One RGB face crop at a time.
  known: ""
  chosen: ST-DDL's decoder and classifier on DINOv2, trained on self-blends and platform channels.
  reported: ""
input: {size: 140, margin: 1.3, motion: null, protocol: clips16x2}
network:
  rgb: {backbone: vit_small_patch14_dinov2.lvd142m, depth: 12, frozen: 0}
  motion: null
  width: 128
augment:
  - flip
  - affine
  - colour
  - {kind: compress, probability: 0.4, min_quality: 30, min_scale: 0.5, codecs: [jpeg, webp]}
training:
  steps: 800
  learning_rate: 1.0e-3
  backbone_rate: 0.03
  validations: 1
  channels: [facebook]
  self_blended: 0.5
  paired: 0.75
