# The five variants of ST-DDL's Table 4, at the size that trains on a CPU.
version: 1
seed: 0

datasets: {}

channels: [original, facebook, whatsapp, tiktok, wechat]

# Many short clips: a small dataset needs the variety more than the length.
protocol: clips16x2

models:
  stddl-rgb-small: {}
  # The paper's variant is stddl-raft-small, which wants a GPU and downloads RAFT's weights.
  stddl-dis-small: {}
  stddl-amm-small: {}
  stddl-concat-small: {}
  stddl-small: {}
