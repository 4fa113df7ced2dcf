"""The torch releases that a project is checked for."""

from dynamolint.engine import catalog
from dynamolint.project.errors import UsageError
from dynamolint.project.project import Project, shown_path
from dynamolint.project.releases import Target, default_target, named_target


def target_of(project: Project) -> Target:
    """Return those that the settings name, or else those that the project declares."""
    newest, named = catalog.measured_releases()[-1], project.settings.torch_version
    if named is not None and named.strip() == "installed" and project.environment:
        torch = project.environment.distribution("torch")
        if torch is None or not torch.version:
            raise UsageError(
                "the torch version is `installed`, but torch is not installed in "
                f"`{shown_path(project.environment.prefix)}`; "
                f"name the release, as in `--torch-version {newest}`"
            )
        return named_target(torch.version, newest, "the environment's torch")
    if named is not None:
        return named_target(named, newest, "as asked")
    if project.is_isolated:
        return default_target(newest)
    from dynamolint.project.requirements import declared_target  # only now are its readers needed

    return declared_target(project.root, newest)
