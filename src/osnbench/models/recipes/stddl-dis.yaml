extends: stddl-raft
card:
  title: ST-DDL, DIS flow only
  known: Not in the paper. It stands in for RAFT where those weights or a GPU are out of reach.
  chosen: OpenCV's Dense Inverse Search at its medium preset. All else as in stddl-raft.
  reported: ""
input: {motion: dis}
