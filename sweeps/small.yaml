# The coupling and S_max in docs/results.md: nine short trainings, on the preset coherent.
method: grid
seeds: [0, 1, 2]
test: none
parameters:
  train.epochs: [3]
  train.model.coupling.beta: [0.25, 1.5, 6]
  generate.max_sentences: [4, 6, 12]
