import base64
import json

import mlflow.pyfunc
import pandas as pd
import pytest
from describing import pictures_of, quoting_model
from mlflow.exceptions import MlflowException
from mlflow.pyfunc.scoring_server import invocations
from projects import new_project, new_run

import paragen
from paragen.tasks.tracking import publishing
from paragen.tasks.tracking.tracker import Tracker


def test_each_image_is_answered_apart_however_it_is_sent(tmp_path, tiny_backbone):
    outputs, tracker = quoting_model(tmp_path, tiny_backbone), Tracker(new_project(tmp_path))
    run_id = new_run(tracker).info.run_id
    publishing._log_model(tracker, run_id, outputs)
    model = mlflow.pyfunc.load_model(tracker.client.download_artifacts(run_id, "model", str(tmp_path)))

    def post(*images):
        body = json.dumps({"dataframe_records": [{"image": image} for image in images]})
        return json.loads(
            invocations(body, "application/json", model, model.metadata.get_input_schema()).response
        )

    files = pictures_of(outputs, 2)
    texts = paragen.load(outputs.model).describe(files)
    first, second = (base64.b64encode(file).decode() for file in files)
    assert texts[0] != texts[1]
    assert model.predict(pd.DataFrame({"image": files})) == texts
    assert post(first, base64.encodebytes(files[1]).decode()) == {"predictions": texts}
    path, bad = str(next(outputs.root.rglob("*.png"))), {"error": "The image is not an image"}
    answer = post("a", f"data:image/png;base64,{first}", path, None, second)
    assert answer == {"predictions": [bad, texts[0], bad, bad, texts[1]]}
    with pytest.raises(MlflowException) as refusal:
        post("bm8=")
    assert refusal.value.get_http_status_code() == 400
