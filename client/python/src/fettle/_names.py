"""A resource is given by its name, or by a reply that holds the name."""

from fettle import v1

ModelName = str | v1.StoredModel | v1.AbstractResult
PolicyName = str | v1.Policy | v1.SolveResult
JobName = str | v1.Job
AssetName = str | v1.Asset

ASSETS = "assets/"


def model_name(model: ModelName) -> str:
    if isinstance(model, v1.AbstractResult):
        return model.model.name
    return model if isinstance(model, str) else model.name


def policy_name(policy: PolicyName) -> str:
    if isinstance(policy, v1.SolveResult):
        return policy.policy
    return policy if isinstance(policy, str) else policy.name


def job_name(job: JobName) -> str:
    return job if isinstance(job, str) else job.name


def asset_name(asset: AssetName) -> str:
    """An asset's id alone will do."""
    return ASSETS + asset.removeprefix(ASSETS) if isinstance(asset, str) else asset.name
