extends: iqt-xception
card: {title: "IQT Labs, single frame with ResNet-152"}
network: {backbone: resnet152.a1_in1k}
small:
  card: {title: "IQT Labs, single frame with ResNet-18"}
  network: {backbone: resnet18.a1_in1k}
  training: {steps: 300}
