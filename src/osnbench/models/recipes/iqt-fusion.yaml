extends: iqt-bilstm
card:
  title: IQT Labs, fusion of frames, audio and spectrum
  input: A sequence of RGB face crops and, where the video has any, its sound.
  known: >-
    The features of the BiLSTM, SincNet and spectrum networks are joined and read by a
    perceptron of two layers.
  chosen: >-
    The branches and the perceptron train in one run, each on its own loss. Without audio,
    SincNet's features are zero. The branches differ from the source as their own cards say.
  reported: Log loss 0.44 on the challenge's public test set and 0.56 on its private one.
input: {audio_rate: 16000, audio_s: 3}
network:
  kind: fusion
  branches:
    - kind: bilstm
      frames: {kind: frame, backbone: legacy_xception.tf_in1k}
    - sincnet
    - spectrum
small:
  input: {audio_s: 1}
  network:
    kind: fusion
    branches:
      - kind: bilstm
        frames: {kind: frame, backbone: efficientnet_b0.ra_in1k}
        hidden: 64
      - {kind: sincnet, filters: 40, stride: 2, width: 32, hidden: 64}
      - spectrum
