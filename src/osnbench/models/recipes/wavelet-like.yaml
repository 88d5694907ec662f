card:
  title: Wavelet dual-branch-like
  source: >-
    Jia et al., "Inconsistency-Aware Wavelet Dual-Branch Network for Face Forgery Detection", IEEE
    T-BIOM 2021, doi 10.1109/TBIOM.2021.3086109. It is the likeliest match for ST-DDL's "WaveNet".
  input: One RGB face crop at a time, with its stationary wavelet sub-bands.
  known: >-
    From the abstract alone: undecimated wavelet sub-bands are extra inputs, one branch classifies
    and one segments, and bilinear pooling joins them.
  chosen: >-
    Two levels of the Haar wavelet, mixed into the image by a learnt 1 x 1 convolution; a ResNet-50
    in each branch; a U-Net decoder; eight attention maps; equal loss weights.
input: {size: 256, margin: 1.4}
network: {kind: wavelet, backbone: resnet50.a1_in1k}
augment: [flip, affine, colour]
losses: [label, mask]
training: {steps: 50000, batch_size: 32, learning_rate: 2.0e-4, warmup: 0.02, validations: 10}
small:
  input: {size: 96}
  network: {backbone: resnet18.a1_in1k, depth: 2, width: 32, attention_maps: 4}
  training: {steps: 500, batch_size: 16, learning_rate: 2.0e-3, warmup: 0.1, validations: 4}
