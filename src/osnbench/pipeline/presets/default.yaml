version: 1
seed: 0

# `osnbench channels` lists the others.
channels: [original, facebook, whatsapp, tiktok, wechat]

# 4 clips of 8 consecutive frames from each video.
protocol: clips4x8

faces:
  detector: blazeface
  max_size: 256

# Sizes that train on a CPU. `osnbench models` lists the others.
models:
  stddl-small: {}
  efficientnet-small: {}

# `osnbench add ROOT` writes here.
datasets: {}
