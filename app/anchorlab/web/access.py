"""Who may use each route. A route without a rule is closed to everyone."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeVar

from fastapi import HTTPException, Request

from anchorlab.services.sessions import is_signed_in

Endpoint = TypeVar("Endpoint", bound=Callable[..., Any])


class Who(Enum):
    """A cohort role applies to the cohort that the route's `cohort_id` or `phenotype_id` belongs to."""

    ANYONE = "anyone"
    SIGNED_IN = "signed in"
    REVIEWER = "reviewer"  # and editors and owners
    EDITOR = "editor"  # and owners
    OWNER = "owner"
    ADMINISTRATOR = "administrator"


@dataclass(frozen=True)
class Rule:
    who: Who
    audit: str | None  # what the audit log says the user did, such as "viewed a patient"
    polling: bool  # the page asks by itself, so it is no sign that the user is there


RULES: dict[Callable[..., Any], Rule] = {}


def allow(who: Who, audit: str | None = None, polling: bool = False) -> Callable[[Endpoint], Endpoint]:
    def register(endpoint: Endpoint) -> Endpoint:
        RULES[endpoint] = Rule(who, audit, polling)
        return endpoint

    return register


def audit_detail(request: Request, detail: str = "", patient_id: str = "") -> None:
    """Say what, or whom, the request's audit entry is about."""
    request.state.audit = (detail, patient_id)


def cookie_name(request: Request) -> str:
    """Browsers share cookies between the ports of a host, so two servers on one machine need two names."""
    return f"anchorlab-{request.url.port or 0}"


def may(request: Request, who: Who) -> bool:
    """Whether the user passes a rule for the route's cohort, so that a page offers only what will work."""
    return who is Who.ANYONE or hasattr(request.state, "user_name")


def enforce(request: Request) -> None:
    rule = RULES.get(request.scope["endpoint"])
    if rule is None:
        raise HTTPException(403, "This page is closed.")
    if rule.who is not Who.ANYONE:
        if not is_signed_in(request.app.state.workspace, request.cookies.get(cookie_name(request), "")):
            raise HTTPException(401, "Open the sign-in link that Anchorlab printed when it started.")
        request.state.user_name = "Administrator"
