card:
  title: FTCN
  source: >-
    Zheng et al., "Exploring Temporal Coherence for More General Video Face Forgery Detection",
    ICCV 2021, arXiv 2108.06693
  input: 32 consecutive RGB face crops.
  known: >-
    From the authors' code: a 3-D ResNet-50 at 224 px whose spatial kernels are 1 x 1, with max
    pooling for its strides and without its last stage; 16 time steps and a class token through one
    Transformer layer; trained from scratch by SGD at a peak rate of 0.1. It does not localize.
  chosen: >-
    Every block has a temporal kernel of 3. Crops keep one box for a clip and are not aligned. The
    rate warms up from zero. The small size is a quarter as wide, has one block a stage, sees 4
    frames and uses AdamW.
input: {size: 224, margin: 1.4, length: 32}
network: {kind: ftcn}
pretrained: false
augment: [flip, colour]
training:
  steps: 50000
  batch_size: 32
  optimizer: sgd
  learning_rate: 0.1
  weight_decay: 1.0e-4
  validations: 10
small:
  input: {size: 48, length: 4}
  network: {width: 16, blocks: [1, 1, 1]}
  training: {steps: 1000, batch_size: 16, optimizer: adamw, learning_rate: 2.0e-3, validations: 4}
