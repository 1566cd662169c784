prepare:
  seed: 0
  source:
    kind: scenes
    count: 4000
  missing_images: refuse
  split_by: file
  val_share: 0.1
  test_share: 0.1
  val_from_train: false
  vocabulary:
    min_count: 2
    max_size: null
extract:
  kind: recurrent
  backbone: timm/resnet18.a1_in1k
  revision: main
  image_size: 128
  layer: -2
  regions:
    kind: grid
    sides:
      - 1
      - 2
  precision: float32
  precomputed: null
pretrain:
  kind: recurrent
  seed: 0
  epochs: 3
  batch_size: 256
  min_steps: 1
  batch_parts: 1
  optimizer:
    learning_rate: 0.002
    weight_decay: 0.0
    clip_norm: null
    topic_rate_limit: 0.0005
    halve_every: null
    cool_down: 0.0
  precision: float32
  texts: []
  max_words: 50
train:
  kind: recurrent
  seed: 0
  epochs: 16
  batch_size: 32
  min_steps: 1
  batch_parts: 1
  optimizer:
    learning_rate: 0.003
    weight_decay: 0.1
    clip_norm: 10.0
    topic_rate_limit: 0.001
    halve_every: 8
    cool_down: 0.0
  selection:
    method: paragraph
    max_sentences: 6
    max_words: 30
    stop_threshold: 0.5
    trigram_penalty: 0.0
    repeat_penalty: 0.0
    steering: 0.0
    target_words: null
    temperature: 0.0
    latent_spread: 1.0
    rating_contrast: 0.0
    seed: 0
    consensus:
      drawn: 24
      retrieved: 0
      neighbours: 500
      spread: 0.08
      imagined: true
    scores:
      - meteor
      - cider
    every: 4
    images: null
  precision: float32
  texts: paragraph
  borrow_images: false
  epoch_parts: 1
  max_sentences: 6
  max_words: 30
  model:
    cell: gru
    hidden_size: 192
    word_layers: 1
    flat: false
    whole_image: false
    pooled_size: 512
    region_positions: true
    topic_every_word: true
    topic_scale: null
    region_attention: false
    stars: false
    latent: false
    latent_size: null
    dropout: 0.0
    coupling:
      alpha: 1.0
      beta: 1.5
      coherence: true
      global_topic: true
  objective:
    lambda_sentence: 5.0
    lambda_word: 1.0
    lambda_kl: 1.0
    kl_warm_up: 3
    free_nats: 5.0
  fine_tuning:
    epochs: 0
    learning_rate: 0.0001
    samples: 4
    temperature: 1.0
    reward:
      cider: 1.0
      cider_no_length: 0.0
      bleu_4: 0.0
      critics: 0.0
    likelihood: 0.1
    critic_rate: 0.002
    critic_captions: false
generate:
  kind: recurrent
  max_sentences: 6
  splits:
    - val
  method: paragraph
  max_words: 30
  stop_threshold: 0.5
  trigram_penalty: 0.0
  repeat_penalty: 0.0
  steering: 0.0
  target_words: null
  temperature: 0.0
  latent_spread: 1.0
  rating_contrast: 0.0
  seed: 0
  consensus:
    drawn: 24
    retrieved: 0
    neighbours: 500
    spread: 0.08
    imagined: true
evaluate:
  seed: 0
  resamples: 1000
  selection:
    - fidelity
  judge:
    detector: google/owlvit-base-patch32
    revision: main
    least_presence: 0.018
    least_colour: 0.04
  objects: null
  synonyms: null
retrain:
  tolerance: 0.1
  margin: null
  max_data_loss: 0.2
  approval: false
  push: false
