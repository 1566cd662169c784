"""Finding too few nodes, other versions or unshared storage, before any long work."""

from paragen.tasks.project.settings import Settings
from paragen.tasks.servers.launching import without_credentials
from paragen_core.progress import log


def check_cluster(settings: Settings) -> None:
    if settings.cluster:
        from paragen.tasks.compute.remote.jobs import carry_out, new_order, temporary

        log.info(f"Checking the cluster at {without_credentials(settings.cluster)}")
        with temporary(new_order(settings)) as order:
            carry_out(settings.cluster, order)
