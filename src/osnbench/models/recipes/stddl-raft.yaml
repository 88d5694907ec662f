extends: stddl-amm
card:
  title: ST-DDL, RAFT only
  input: The optical flow between consecutive face crops, and no pixels.
  known: Variant 2 of the paper's Table 4.
  chosen: >-
    torchvision's RAFT-large with its C_T_SKHT_V2 weights, at 128 px or more. A clip's last frame
    repeats the flow before it. All else as in stddl-amm.
  reported: AUC 68.2.
input: {motion: raft}
