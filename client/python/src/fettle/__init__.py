"""Client for Fettle, which tells a plant what to do to an asset next, and when to look at it.

Start from `Client`. Replies are the API's own messages, which `fettle.v1` holds.
"""

from fettle import v1
from fettle._arrays import fill
from fettle._assets import AssetWatch
from fettle._beliefs import Beliefs, chances, mixture, normals, point
from fettle._client import Client
from fettle._decisions import Report
from fettle._errors import (
    AlreadyExistsError,
    CancelledError,
    DeadlineExceededError,
    FailedPreconditionError,
    FettleError,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
)
from fettle._files import Export
from fettle._keywords import FitOptions, OwnRule
from fettle._records import RefusedRowsError
from fettle._results import Answers, Forecast, Recorded, RefusedEventsError, Updates
from fettle._tables import discrete_pomdp, interval_mdp
from fettle._transport import Retries

__all__ = [
    "AlreadyExistsError",
    "Answers",
    "AssetWatch",
    "Beliefs",
    "CancelledError",
    "Client",
    "DeadlineExceededError",
    "Export",
    "FailedPreconditionError",
    "FettleError",
    "FitOptions",
    "Forecast",
    "InvalidArgumentError",
    "NotFoundError",
    "OwnRule",
    "PermissionDeniedError",
    "Recorded",
    "RefusedEventsError",
    "RefusedRowsError",
    "Report",
    "ResourceExhaustedError",
    "Retries",
    "UnauthenticatedError",
    "UnavailableError",
    "Updates",
    "chances",
    "discrete_pomdp",
    "fill",
    "interval_mdp",
    "mixture",
    "normals",
    "point",
    "v1",
]
