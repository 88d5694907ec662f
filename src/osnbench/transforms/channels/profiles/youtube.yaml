version: 1
title: YouTube, H.264 at 360p
platform: youtube
year: 2022
confidence: low
size:
  short_side: 360
  long_side: 640
  evidence: >-
    Of twelve public Main-profile files from 2021 and 2022, five measure 360x640, the commonest size.
    YouTube offers larger renditions too; none was measured.
frame_rate:
  max: 30
  evidence: Those files run at 25, 29.5, 29.97 and 30 fps, so the rate is kept.
  assumed: [max]
rate_control:
  crf: 27
  max_kbps: 700
  evidence: The five have 72 to 282 kb/s, so the bitrate follows the content.
  assumed: [crf, max_kbps]
keyframes:
  seconds: 5.33
  scene_cuts: true
  evidence: The commonest spacing is 160 frames at 30 fps, and it is uneven in most files.
codec:
  profile: main
  preset: veryfast
  b_frames: 1
  evidence: They are Main with one level of B-frames. x264 stands in for YouTube's own encoder.
  assumed: [preset, b_frames]
audio:
  kbps: 128
  sample_rate: 44100
  channels: 2
  evidence: All twelve have stereo AAC-LC at 44.1 kHz and 127 or 128 kb/s.
