# The values that both papers chose on validation. Only alpha:beta matters, so 1:1.5 and 2:3 are one trial.
# For a preset with the coupling unit, such as coherent or steered.
method: grid
parameters:
  train.model.coupling.alpha: [1, 2]
  train.model.coupling.beta: [1.5, 3]
  train.objective.lambda_sentence: [1, 5]
  train.objective.lambda_word: [1, 2]
  generate.max_sentences: [5, 6, 7]
