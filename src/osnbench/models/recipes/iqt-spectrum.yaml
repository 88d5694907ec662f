extends: iqt-xception
card:
  title: IQT Labs, azimuthal power spectrum
  known: >-
    The Fourier power of a grey face crop, averaged over the angle, goes into a perceptron.
    30 frames are averaged.
  chosen: Log power, standardised by batch normalisation; two hidden layers; the schedule.
input: {protocol: clips1x30s3}
network: {kind: spectrum}
pretrained: false
training: {steps: 20000, learning_rate: 1.0e-3}
small:
  input: {size: 128}
  training: {steps: 1500, batch_size: 32, learning_rate: 1.0e-3}
