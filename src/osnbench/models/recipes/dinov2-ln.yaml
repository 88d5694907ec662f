card:
  title: Frozen DINOv2 with tuned layer norms
  source: After GenD, github.com/yermandy/GenD
  input: One RGB face crop at a time, from 32 frames.
  known: >-
    A foundation encoder stays frozen but for its layer norms, and a linear unit reads its
    normalised class token.
  chosen: >-
    Cross-entropy alone, without GenD's losses on the shape of the feature space. ViT-L, or
    ViT-S at the CPU size. The augmentation and schedule.
input: {size: 224, margin: 1.3, protocol: frames32}
network: {kind: tuned_norms, backbone: vit_large_patch14_dinov2.lvd142m}
augment: [flip, affine, colour, blur, compress]
training: {steps: 10000, batch_size: 64, learning_rate: 3.0e-4, weight_decay: 0, validations: 10}
small:
  input: {size: 112, protocol: null}
  network: {backbone: vit_small_patch14_dinov2.lvd142m}
  training: {steps: 120, batch_size: 16, learning_rate: 2.0e-3, validations: 2}
