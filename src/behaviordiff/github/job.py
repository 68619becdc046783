"""What the runner tells a container action about its job."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

Sha = Annotated[str, StringConstraints(pattern=r"^([0-9a-f]{40}|[0-9a-f]{64})$")]


class Job(BaseModel):
    """The GitHub Actions job that this process runs in, read from the environment."""

    model_config = ConfigDict(frozen=True, alias_generator=lambda name: f"GITHUB_{name.upper()}")

    api_url: str
    server_url: str
    repository: str
    event_name: str
    event_path: Path
    sha: Sha
    run_id: int
    run_attempt: int = 1
    workspace: Path
    output: Path
    step_summary: Path
    retention_days: int | None = None
    results_url: str = Field("", alias="ACTIONS_RESULTS_URL")
    runtime_token: str = Field("", alias="ACTIONS_RUNTIME_TOKEN", repr=False)
    cache_mode: str = Field("", alias="ACTIONS_CACHE_MODE")

    @property
    def repository_url(self) -> str:
        return f"{self.server_url}/{self.repository}"

    def source_url(self, commit: str) -> str:
        return f"{self.repository_url}/blob/{commit}"

    def run_url(self, run_id: int | None = None) -> str:
        return f"{self.repository_url}/actions/runs/{run_id or self.run_id}"
