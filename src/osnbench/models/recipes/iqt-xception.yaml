card:
  title: IQT Labs, single frame with Xception
  source: IQT Labs, blog post on the Deepfake Detection Challenge, part 2
  input: One RGB face crop at a time.
  known: >-
    An ImageNet network tuned on 224 px faces from the first 3 s at 10 frames a second, with
    shifts, rotation, scaling, flips, brightness, contrast, blur, noise and JPEG. Five frames
    are averaged.
  chosen: >-
    The five frames lie in the middle of the video. No extra real faces from Flickr. Gaussian
    in place of motion blur. The margin, optimiser and schedule.
input: {size: 224, margin: 1.3, protocol: clips1x5s3}
network: {kind: frame, backbone: legacy_xception.tf_in1k}
augment: [flip, affine, colour, blur, noise, compress]
training: {steps: 40000, batch_size: 32, learning_rate: 2.0e-4, validations: 10}
small:
  input: {size: 96, protocol: null}
  training: {steps: 120, batch_size: 16, learning_rate: 5.0e-4, validations: 2}
