"""The tags and artifacts by which paragen finds things in MLflow."""

import re

RUN_ID = re.compile(r"(?:runs:/)?([0-9a-f]{32})(?:/model)?")
"""Alone, or in MLflow's address of the run's model."""

TRAINING_KEY, TRAINING_ID, RESULT_ID = "paragen.training_key", "paragen.training_id", "paragen.result_id"
OTHER_RESULT_ID = "paragen.other_result_id"
"""Of the same model, decoded with or without the test split."""
PUBLISHED, OUTSIDE = "paragen.published", "paragen.outside"
NAMED = "paragen.named"
"""A person chose its name."""
SWEPT = "paragen.swept"
PRESET, SWEEP_TAG, EXPERIMENT_TAG, GIT_REF = "preset", "sweep", "dvc_experiment", "git_ref"
AUTHOR, PARENT, RUN_NAME = "mlflow.user", "mlflow.parentRunId", "mlflow.runName"

CHAMPION = "champion"
MODEL_ARTIFACT, SWEEP_SUMMARY, TRAINING_PICTURES = "model", "summary.json", "training_pictures.parquet"

PARENT_VARIABLE, NAME_VARIABLE = "PARAGEN_PARENT_MLFLOW_RUN", "PARAGEN_MLFLOW_RUN_NAME"
"""What the process that trains is told about its run."""

# MLflow's chart view sorts by key, puts keys that have no slash last, and cuts long titles.
KEY_SCORES = {
    "selection": "1 top/1 selection",
    "supported": "1 top/2 supported",
    "coverage": "1 top/3 coverage",
    "meteor": "1 top/4 METEOR",
    "cider": "1 top/5 CIDEr",
    "words": "1 top/6 words",
}
