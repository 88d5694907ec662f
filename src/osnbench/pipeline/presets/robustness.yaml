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
  small-on-facebook:
    recipe: stddl-small
    overrides: {training: {channels: [facebook]}}
  small-tuned-dinov2:
    recipe: stddl-small
    overrides:
      input: {size: 140}
      network: {rgb: {backbone: vit_small_patch14_dinov2.lvd142m, depth: 12, frozen: 6}}
      training: {steps: 450, learning_rate: 1.0e-3, backbone_rate: 0.03}
  stddl-robust: {}
  robust-no-self-blends:
    recipe: stddl-robust
    overrides: {training: {self_blended: 0}}
  robust-no-facebook:
    recipe: stddl-robust
    overrides: {training: {channels: []}}
  robust-consistency:
    recipe: stddl-robust
    overrides: {losses: [{kind: label, weight: 0.5}, mask, consistency]}
