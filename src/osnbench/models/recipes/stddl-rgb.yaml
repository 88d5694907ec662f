extends: stddl
card:
  title: ST-DDL, RGB only
  input: One RGB face crop at a time.
  known: Variant 1 of the paper's Table 4.
  chosen: All else as in stddl.
  reported: AUC 91.5.
input: {motion: null}
network: {motion: null}
small:
  network: {motion: null}
