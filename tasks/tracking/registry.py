"""The project's registered model in MLflow, and its `champion` alias."""

from collections.abc import Mapping
from contextlib import suppress

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from paragen.tasks.tracking.model_references import MODEL_ARTIFACT
from paragen.tasks.tracking.tracker import Tracker, all_pages
from paragen_core.errors import UserError

CHAMPION = "champion"
_REPLACED = "replaced_version"


class Registry:
    def __init__(self, tracker: Tracker) -> None:
        self._client, self.name = tracker.client, tracker.project.name

    def versions(self) -> list[ModelVersion]:
        return all_pages(self._client.search_model_versions, f"name = '{self.name}'")

    def champion(self) -> ModelVersion | None:
        """None only where there truly is none: a server that is down raises."""
        if not self.versions():
            return None
        number = self._client.get_registered_model(self.name).aliases.get(CHAMPION)
        return self._client.get_model_version(self.name, str(number)) if number else None

    def version_of(self, run_id: str) -> ModelVersion | None:
        return next((version for version in self.versions() if version.run_id == run_id), None)

    def register(self, run: Run) -> ModelVersion:
        if version := self.version_of(run.info.run_id):
            return version
        with suppress(MlflowException):  # it exists, or else the next call fails too
            self._client.create_registered_model(self.name)
        return self._client.create_model_version(
            self.name, f"{run.info.artifact_uri}/{MODEL_ARTIFACT}", run.info.run_id
        )

    def tag(self, version: ModelVersion, tags: Mapping[str, str]) -> None:
        for key, value in tags.items():
            self._client.set_model_version_tag(self.name, str(version.version), key, value)

    def promote(self, version: ModelVersion, reason: str) -> None:
        if (champion := self.champion()) and champion.version != version.version:
            self.tag(version, {_REPLACED: str(champion.version)})
        self._client.set_registered_model_alias(self.name, CHAMPION, str(version.version))
        self.tag(version, {"decision": "promoted", "reason": reason})

    def roll_back(self) -> ModelVersion:
        champion = self.champion()
        if not champion or _REPLACED not in champion.tags:
            raise UserError("There is no earlier champion to go back to. Name a run: paragen promote RUN")
        self._client.set_registered_model_alias(self.name, CHAMPION, champion.tags[_REPLACED])
        self.tag(champion, {"decision": "rolled back", "reason": "by hand"})
        return self._client.get_model_version(self.name, champion.tags[_REPLACED])
