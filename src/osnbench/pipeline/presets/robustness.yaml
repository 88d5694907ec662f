# What was tried against the platforms: on ST-DDL, and then taken from or added to stddl-robust.
version: 1
seed: 0

datasets: {}

channels: [original, facebook, whatsapp, tiktok, wechat]
protocol: clips16x2

models:
  stddl-small: {}
  small-motion-rate:
    recipe: stddl-small
    overrides: {input: {motion: amm-rate}}
  stddl-robust: {}
  robust-facebook:
    recipe: stddl-robust
    overrides: {training: {channels: [facebook]}}
  robust-facebook-no-self-blends:
    recipe: stddl-robust
    overrides: {training: {channels: [facebook], self_blended: 0}}
  robust-facebook-consistency:
    recipe: stddl-robust
    overrides:
      training: {channels: [facebook]}
      losses: [{kind: label, weight: 0.5}, mask, consistency]
