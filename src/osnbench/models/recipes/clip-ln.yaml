extends: dinov2-ln
card:
  title: Frozen CLIP with tuned layer norms
  chosen: >-
    Cross-entropy alone, without GenD's losses on the shape of the feature space. ViT-L/14, or
    ViT-B/32 at the CPU size. The augmentation and schedule.
network: {backbone: vit_large_patch14_clip_quickgelu_224.openai}
small:
  input: {size: 160}
  network: {backbone: vit_base_patch32_clip_quickgelu_224.openai}
  training: {steps: 80}
