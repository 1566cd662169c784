"""The project's registered model in MLflow, and its `champion` alias."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from paragen.tasks.tracking.keys import CHAMPION, MODEL_ARTIFACT
from paragen.tasks.tracking.tracker import Tracker, all_pages
from paragen_core.errors import UserError

PENDING = "pending"
BENCHMARK = "benchmark_version"
_REPLACED, _FIRST = "replaced_version", "first_decision"
_DECIDED_AT = "decided.%Y-%m-%d_%H.%M.%S.%f"


class Registry:
    def __init__(self, tracker: Tracker) -> None:
        self._tracker, self._client, self.name = tracker, tracker.client, tracker.project.name

    def versions(self) -> list[ModelVersion]:
        return all_pages(self._client.search_model_versions, f"name = {self.name!r}")

    def champion(self) -> ModelVersion | None:
        """None only where there truly is none: a server that is down raises."""
        if not self.versions():
            return None
        number = self._client.get_registered_model(self.name).aliases.get(CHAMPION)
        return self.version(str(number)) if number else None

    def pending(self) -> ModelVersion | None:
        """The version that waits for approval."""
        return next((version for version in self.versions() if version.tags.get("decision") == PENDING), None)

    def supersede_pending(self, by: ModelVersion, reason: str) -> None:
        if (waiting := self.pending()) and str(waiting.version) != str(by.version):
            self.decide(waiting, "superseded", reason)

    def version(self, number: str) -> ModelVersion:
        return self._client.get_model_version(self.name, number)

    def benchmark_of(self, champion: ModelVersion) -> ModelVersion:
        """The version that it was held to. Itself, if it has none or that one was deleted."""
        number = champion.tags.get(BENCHMARK)
        return next((version for version in self.versions() if str(version.version) == number), champion)

    def version_of(self, run_id: str) -> ModelVersion | None:
        return next((version for version in self.versions() if version.run_id == run_id), None)

    def register(self, run: Run) -> ModelVersion:
        if version := self.version_of(run.info.run_id):
            return version
        with suppress(MlflowException):  # it exists, or else the next call fails too
            self._client.create_registered_model(self.name)
        return self._client.create_model_version(
            self.name, f"runs:/{run.info.run_id}/{MODEL_ARTIFACT}", run.info.run_id
        )

    def tag(self, version: ModelVersion, tags: Mapping[str, str]) -> None:
        for key, value in tags.items():
            self._client.set_model_version_tag(self.name, str(version.version), key, value)

    def promote(self, version: ModelVersion, reason: str) -> None:
        if (champion := self.champion()) and champion.version != version.version:
            self.tag(version, {_REPLACED: str(champion.version)})
        self._crown(version)
        self.decide(version, "promoted", reason)

    def _crown(self, version: ModelVersion) -> None:
        self._client.set_registered_model_alias(self.name, CHAMPION, str(version.version))
        self.supersede_pending(version, f"version {version.version} became the champion meanwhile")

    def promote_by_hand(self, version: ModelVersion) -> None:
        self.tag(version, {BENCHMARK: str(version.version)})
        self.promote(version, "by hand")

    def decide(self, version: ModelVersion, decision: str, reason: str) -> None:
        """Says it on the version and on its run. A later decision quotes the first."""
        self._note(version, decision, reason)
        tags = self.version(str(version.version)).tags
        first = tags.get(_FIRST) or f"{tags.get('decision', decision)}: {tags.get('reason', reason)}"
        if first != f"{decision}: {reason}":
            reason += f". At first it was {first}"
        self._tracker.log(str(version.run_id), tags={"decision": decision, "reason": reason})
        self.tag(version, {_FIRST: first, "reason": reason, "decision": decision})

    def _note(self, version: ModelVersion, decision: str, reason: str) -> None:
        now = datetime.now(UTC).strftime(_DECIDED_AT)
        self.tag(version, {now: f"{decision}: {reason}"})

    def roll_back(self) -> ModelVersion:
        champion = self.champion()
        if not champion or _REPLACED not in champion.tags:
            raise UserError("There is no earlier champion to go back to. Name a run: paragen promote RUN")
        earlier = self.version(champion.tags[_REPLACED])
        self._crown(earlier)
        self.decide(champion, "rolled back", f"by hand, to version {earlier.version}")
        say = self._note if earlier.tags.get("decision") == "promoted" else self.decide
        say(earlier, "promoted", f"by a rollback from version {champion.version}")
        return earlier


def decisions_about(version: ModelVersion) -> list[tuple[int, str, str]]:
    """When each was made, in milliseconds, what it was, and why."""
    tags, said = version.tags, {}
    for key, text in tags.items():
        with suppress(ValueError):
            said[datetime.strptime(key, _DECIDED_AT).replace(tzinfo=UTC).timestamp() * 1000] = text
    # Up to 0.3.0 a version kept its first decision and its last, without their times.
    last = f"{tags['decision']}: {tags.get('reason', '')}" if "decision" in tags else None
    first, born = tags.get(_FIRST, last), version.creation_timestamp
    if last and not said:
        said[max(born + 1, version.last_updated_timestamp or 0) if last != first else born] = last
    if first and first not in said.values():
        said[born] = first
    return [(int(when), *text.partition(": ")[::2]) for when, text in sorted(said.items())]
