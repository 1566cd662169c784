"""paragen contacts only what its user named. Each of these tools would otherwise report home."""

import os

_NO_OUTSIDE_CONTACT = {
    "DO_NOT_TRACK": "1",
    "DVC_NO_ANALYTICS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Ray reports even that reporting is off, unless the address is no address.
    "RAY_USAGE_STATS_REPORT_URL": "disabled",
}


def stop_outside_contacts() -> None:
    """Must run before those tools are imported. Child processes inherit it."""
    os.environ.update(_NO_OUTSIDE_CONTACT)
    # S3 clients would ask the cloud's metadata address for credentials. Who wants that sets it to false.
    os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
    # A proxy would be sent the credentials of the project's own servers.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or "localhost"
    if "127.0.0.1" not in direct.split(",") and direct != "*":
        os.environ["NO_PROXY"] = os.environ["no_proxy"] = f"{direct},127.0.0.1"
