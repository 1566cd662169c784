# Values live in params.yaml. Run this with `paragen run` or `dvc repro`.
stages:
  code:
    desc: Notes a digest of each stage's code, so that a new version reruns what it changes.
    cmd: paragen stage code
    always_changed: true
    outs: [outputs/code]
  prepare:
    cmd: paragen stage prepare
    deps: [outputs/code/prepare, data]
    params: [prepare]
    outs: [outputs/prepare]
  extract:
    cmd: paragen stage extract
    deps: [outputs/code/extract, outputs/prepare/images.parquet, features]
    params: [extract]
    outs: [outputs/extract]
  pretrain:
    cmd: paragen stage pretrain
    deps: [outputs/code/pretrain, outputs/prepare]
    params: [pretrain]
    outs: [outputs/pretrain]
  train:
    cmd: paragen stage train
    deps: [outputs/code/train, outputs/prepare, outputs/extract, outputs/pretrain]
    params: [train]
    outs: [outputs/train]
  generate:
    cmd: paragen stage generate
    deps: [outputs/code/generate, outputs/prepare, outputs/extract, outputs/train]
    params: [generate]
    outs: [outputs/generate]
  evaluate:
    cmd: paragen stage evaluate
    deps: [outputs/code/evaluate, outputs/prepare, outputs/generate, data]
    params: [evaluate]
    outs: [outputs/evaluate]

metrics:
  - outputs/evaluate/scores.json

plots:
  - Loss:
      x: epoch
      y:
        outputs/train/history.json: [train_loss, val_loss]
  - Validation scores:
      x: epoch
      y:
        outputs/train/selection.json: [val_selection, val_cider, val_cider_no_length]
  - Paragraph lengths:
      x: words
      y:
        outputs/evaluate/lengths.json: [model, references]
      y_label: percent
