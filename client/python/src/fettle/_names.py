"""A resource is given by its name, or by a reply that holds the name."""

from fettle import v1
from fettle._errors import InvalidArgumentError

ModelName = str | v1.StoredModel | v1.AbstractResult | v1.FitResult
PolicyName = str | v1.Policy | v1.SolveResult
JobName = str | v1.Job
AssetName = str | v1.Asset
RecordsName = str | v1.Records

ASSETS = "assets/"


def model_name(model: ModelName) -> str:
    if isinstance(model, v1.FitResult) and model.blanks:
        raise InvalidArgumentError(f"the fit has no model without {', '.join(model.blanks)}")
    if isinstance(model, v1.AbstractResult | v1.FitResult):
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


def records_name(records: RecordsName) -> str:
    return records if isinstance(records, str) else records.name


def subject_of(subject: PolicyName | AssetName | ModelName) -> tuple[str, str]:
    """Whether it is a "policy", an "asset" or a "model", and its name."""
    if isinstance(subject, v1.Policy | v1.SolveResult):
        return "policy", policy_name(subject)
    if isinstance(subject, v1.Asset):
        return "asset", subject.name
    name = model_name(subject)
    if not name.startswith("models/"):
        return "asset", asset_name(name)
    return "policy" if "/policies/" in name else "model", name
