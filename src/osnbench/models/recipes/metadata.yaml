card:
  title: Metadata-only control
  input: The file's size in pixels, frame rate, duration, bitrate, keyframes, codec and audio.
  known: Not a detector. What it scores, any model could score without looking at a face.
  chosen: >-
    Logistic regression. Like the models that it controls for, it leaves a video without a face
    undecided.
input: {size: 32, metadata: true}
network: metadata
pretrained: false
training: {steps: 2000, batch_size: 64, learning_rate: 0.1, precision: float32}
small:
  training: {steps: 300, validations: 2}
