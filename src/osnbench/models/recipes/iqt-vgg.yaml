extends: iqt-xception
card: {title: "IQT Labs, single frame with VGG-19"}
network: {backbone: vgg19.tv_in1k}
training: {learning_rate: 5.0e-5}
small:
  card: {title: "IQT Labs, single frame with VGG-16"}
  input: {size: 64}
  network: {backbone: vgg16.tv_in1k}
  training: {steps: 100, learning_rate: 5.0e-5}
