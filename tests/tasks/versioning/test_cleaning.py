import os
import time

from projects import dvc, git, new_project, new_run

from paragen.tasks.tracking.keys import EXPERIMENT_TAG
from paragen.tasks.tracking.registry import Registry
from paragen.tasks.tracking.tracker import Tracker
from paragen.tasks.versioning.cleaning import clean
from paragen.tasks.versioning.workspaces import cache_folder, experiments, open_workspace, save_experiment

PIPELINE = "stages: {make: {cmd: mkdir outputs && cp -r made outputs, outs: [outputs/made]}}"


def cached(project):
    files = cache_folder(project).glob("files/md5/*/*")
    return {path.read_text() for path in files if path.suffix != ".dir"}


def test_clean_deletes_only_what_it_names(tmp_path):
    project = new_project(tmp_path)
    (project.root / "dvc.yaml").write_text(PIPELINE)
    workspace = open_workspace(project, "recent")
    (made := workspace.root / "outputs/made").mkdir(parents=True)
    trials = {
        "old-1": ["old weights", "shared features", "stashed first"],
        "old-2": ["the champion's weights"],
        "old-abcdef-1": ["recent weights", "shared features"],
    }
    for name, texts in trials.items():
        for file in made.iterdir():
            file.unlink()
        for text in texts:
            (made / text).write_text(text)
        dvc(workspace, "commit", "--force")
        save_experiment(workspace, name)
        (project.state / "sweeps" / name.rpartition("-")[0]).mkdir(parents=True, exist_ok=True)
    os.utime(project.state / "sweeps/old", (0, time.time() - 40 * 86_400))
    tracker = Tracker(project)
    Registry(tracker).register(new_run(tracker, **{EXPERIMENT_TAG: "old-2"}))
    for text in ("stashed first", "in no commit"):
        (project.root / "data/texts").unlink(missing_ok=True)
        (project.root / "data/texts").write_text(text)
        dvc(project, "add", "data/texts")
        git(project, "stash", "--include-untracked", "--", "data/texts.dvc")
    git(project, "stash", "drop")
    before = cached(project)

    assert (clean(project, 50).trials, cached(project)) == ([], before)
    removed = clean(project, 30)
    assert (removed.trials, removed.folders) == (["old-1"], [project.state / "sweeps/old"])
    assert before - cached(project) == {"old weights"}
    assert set(experiments(project)) == {"old-2", "old-abcdef-1"}
