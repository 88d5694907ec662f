card:
  title: IQT Labs, SincNet on raw audio
  source: IQT Labs, blog post on the Deepfake Detection Challenge, part 2
  input: The sound around each face clip. A video without audio is left undecided.
  known: SincNet on the waveform, first trained to identify speakers in 100 hours of LibriSpeech.
  chosen: >-
    A random start, without the speaker task. 80 filters of 251 taps at 16 kHz, two further
    convolutions, and a mean over time.
input: {size: 32, audio_rate: 16000, audio_s: 3, audio_required: true}
network: {kind: sincnet}
pretrained: false
training: {steps: 20000, batch_size: 32, learning_rate: 1.0e-3, validations: 10}
small:
  input: {audio_s: 1}
  network: {filters: 40, stride: 2, width: 32, hidden: 64}
  training: {steps: 500, batch_size: 16, validations: 2}
