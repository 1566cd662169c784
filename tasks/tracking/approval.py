"""With `retrain.approval`, a model that passes the gate waits until someone approves or refuses it."""

from mlflow.entities.model_registry import ModelVersion

from paragen.tasks.tracking.registry import PENDING, Registry
from paragen_core.errors import UserError

_MET = "met_version"


def hold(registry: Registry, version: ModelVersion, reason: str, rival: ModelVersion | None) -> None:
    """`rival` is the champion that it met. One version waits at a time."""
    registry.supersede_pending(version, f"version {version.version} passed the gate since")
    registry.tag(version, {_MET: _number(rival)})
    registry.decide(version, PENDING, reason)


def can_be_approved(registry: Registry, version: ModelVersion) -> bool:
    """The gate's finding holds only against the champion that it met, and MLflow too can move that alias."""
    return version.tags.get("decision") == PENDING and version.tags[_MET] == _number(registry.champion())


def approve(registry: Registry, version: ModelVersion, person: str) -> None:
    _check_is_pending(version)
    if not can_be_approved(registry, version):
        raise UserError(
            f"Version {version.version} has not met today's champion. "
            f"To promote it all the same: paragen promote {version.run_id}"
        )
    registry.promote(version, f"approved by {person}")


def refuse(registry: Registry, version: ModelVersion | None, person: str) -> ModelVersion:
    if not version:
        raise UserError("No such model waits for approval. To undo a promotion: paragen promote --rollback")
    _check_is_pending(version)
    registry.decide(version, "refused", f"by {person}")
    return version


def _check_is_pending(version: ModelVersion) -> None:
    if (decision := version.tags.get("decision", "registered")) != PENDING:
        raise UserError(f"Version {version.version} does not wait for approval: it was {decision}.")


def _number(version: ModelVersion | None) -> str:
    return str(version.version) if version else "none"
