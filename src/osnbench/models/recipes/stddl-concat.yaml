extends: stddl
card:
  title: ST-DDL, concatenation
  input: A face crop and its Anchor-Mesh Motion towards the next frame.
  known: Variant 4 of the paper's Table 4, which joins the streams by concatenation and convolution.
  chosen: One 3 x 3 convolution with batch norm. All else as in stddl.
  reported: 6.2 points above RGB only, and 3.1 below Fusion Attention, across four metrics.
network: {fusion: concatenation}
