"""Sorts the output folder into artifacts, and leaves a copy in the workspace."""

import shutil
from pathlib import Path

from behaviordiff.action.sandbox import change_owner
from behaviordiff.action.step import ActionContext
from behaviordiff.github import archives, artifacts, workflow
from behaviordiff.github.retry import GitHubError
from behaviordiff.model.findings.delivery import Delivery, Link

PAGE = "report.html"
DATA = "data"
LABELS = {PAGE: "Full report", "screenshots": "Screenshots and diffs", "videos": "Videos", DATA: "JSON and logs"}


def upload_output(step: ActionContext, folder: Path) -> Delivery:
    links: list[Link] = []
    refusals: dict[str, None] = {}
    for part, names in _sort(step, folder).items():
        if part == PAGE:
            file = shutil.copyfile(folder / PAGE, step.scratch / step.name(PAGE))
        else:
            file = archives.pack(step.scratch / f"{step.name(part)}.zip", folder, names)
        try:
            url = artifacts.upload(step.job, file, step.inputs.retention_days)
            links.append(Link(label=LABELS.get(part, "This shard's files"), url=url))
        except GitHubError as error:
            refusals[str(error)] = None
        file.unlink()
    if not refusals:
        return Delivery(links=links)
    notice = (
        f"{'Some' if links else 'The'} artifacts could not be uploaded: {'; '.join(refusals)}. "
        f"The files are in the job's workspace, in {step.name('out')}."
    )
    workflow.annotate("warning", notice)
    return Delivery(links=links, notices=[notice])


def copy_to_workspace(step: ActionContext, folder: Path) -> Path:
    """Returns the copy's path within the workspace, which is the same on the host."""
    workspace = step.job.workspace
    target = workspace / step.name("out")
    # The pull request may have committed anything under this name, a link included.
    if target.is_dir() and not target.is_symlink():
        shutil.rmtree(target)
    target.unlink(missing_ok=True)
    shutil.copytree(folder, target)
    target.chmod(0o755)
    # Files of root's would break the next checkout on a self-hosted runner.
    owner = workspace.stat()
    if target.stat().st_uid != owner.st_uid:
        change_owner(target, owner.st_uid, owner.st_gid)
    return target.relative_to(workspace)


def list_zipped_parts(step: ActionContext) -> list[str]:
    if step.inputs.is_shard:
        return [f"shard-{step.inputs.shard.replace('/', '-of-')}"]
    return [part for part in LABELS if part != PAGE]


def _sort(step: ActionContext, folder: Path) -> dict[str, list[str]]:
    names = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())
    if step.inputs.is_shard:
        return dict.fromkeys(list_zipped_parts(step), names)
    parts: dict[str, list[str]] = {part: [] for part in LABELS}
    for name in names:
        part = PAGE if name == PAGE else {".png": "screenshots", ".mp4": "videos"}.get(Path(name).suffix, DATA)
        parts[part].append(name)
    return {part: members for part, members in parts.items() if members}
