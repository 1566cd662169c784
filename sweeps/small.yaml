# Twelve trials from four trainings: the sweep in docs/results.md.
method: grid
parameters:
  train.model.coupling.beta: [0.5, 1.5]
  train.objective.lambda_sentence: [1, 5]
  generate.max_sentences: [4, 6, 8]
