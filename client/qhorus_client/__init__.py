"""The Python client of Qhorus. `AsyncQhorus` is the implementation, and `Qhorus` its blocking face."""

from qhorus_client.blocking import Job, Qhorus, Request
from qhorus_client.client import AsyncQhorus
from qhorus_client.errors import (
    ClientClosed,
    Conflict,
    Forbidden,
    Invalid,
    JobClosed,
    NotAuthenticated,
    NotFound,
    NotFulfilled,
    QhorusError,
    RateLimited,
    ServerError,
    TooLarge,
    Unavailable,
    UnknownTarget,
)
from qhorus_client.jobs import AsyncJob, Result
from qhorus_client.models import Advisory, Agent, Commitment, Me, Message, Outcome, Sent
from qhorus_client.requests import AsyncRequest, Sending

__all__ = [
    "Advisory",
    "Agent",
    "AsyncJob",
    "AsyncQhorus",
    "AsyncRequest",
    "ClientClosed",
    "Commitment",
    "Conflict",
    "Forbidden",
    "Invalid",
    "Job",
    "JobClosed",
    "Me",
    "Message",
    "NotAuthenticated",
    "NotFound",
    "NotFulfilled",
    "Outcome",
    "Qhorus",
    "QhorusError",
    "RateLimited",
    "Request",
    "Result",
    "Sending",
    "Sent",
    "ServerError",
    "TooLarge",
    "Unavailable",
    "UnknownTarget",
]
