from datetime import datetime
from typing import Annotated, cast

from django.http import HttpRequest
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile

from speechboard.accounts.models import User
from speechboard.api.auth import TOKEN
from speechboard.http.loading import load_phase, load_submission
from speechboard.results.visibility import Access, access
from speechboard.submissions.models import Progress, Submission
from speechboard.submissions.uploads import submit

router = Router(auth=TOKEN, tags=["submissions"])

NO_NUL = r"^[^\x00]*$"


class Details(Schema):
    system_name: Annotated[str, Field(max_length=80, pattern=NO_NUL)] = ""
    description: Annotated[str, Field(max_length=2000, pattern=NO_NUL)] = ""
    check_only: bool = Field(False, description="Check the file without scoring it. This uses no quota.")


class FindingOut(Schema):
    severity: str
    file: str | None
    line: int | None
    message: str


class SubmissionOut(Schema):
    id: int
    phase: int
    status: str = Field(
        description="received, checking, queued, scoring; then scored, checked, rejected, failed or cancelled"
    )
    finished: bool
    place_in_queue: int | None
    progress: Progress | None
    reason: str = Field(description="Why it waits or failed.")
    findings: list[FindingOut]
    metrics: dict[str, float | None] | None = Field(description="Null while unknown or hidden.")
    signature: str
    libraries: dict[str, str] = Field(description="By package, the versions that computed the scores.")
    system_name: str
    received_at: datetime
    sha256: str


class Refusal(Schema):
    detail: str


@router.post("/phases/{int:phase_id}/submissions", response={202: SubmissionOut, frozenset({403, 413, 429}): Refusal})
def upload(
    request: HttpRequest, phase_id: int, file: File[UploadedFile], details: Form[Details]
) -> Status[SubmissionOut]:
    """Upload a file. The answer is 429 without quota, and 403 outside the phase's dates or without a team."""
    phase = load_phase(request.user, phase_id)
    created = submit(cast(User, request.user), phase, file, **details.model_dump())
    return Status(202, _described(created, access(request.user, phase)))


@router.get("/submissions/{int:submission_id}", response=SubmissionOut)
def submission(request: HttpRequest, submission_id: int) -> SubmissionOut:
    """For the team that sent it and for the organizers."""
    return _described(*load_submission(request.user, submission_id))


def _described(found: Submission, allowed: Access) -> SubmissionOut:
    evaluation = found.evaluation
    return SubmissionOut(
        id=found.pk,
        phase=found.phase_id,
        status=evaluation.status,
        finished=evaluation.is_finished,
        place_in_queue=evaluation.place_in_queue,
        progress=evaluation.progress,
        reason=evaluation.reason,
        findings=evaluation.findings,
        metrics=allowed.metrics(evaluation),
        signature=evaluation.setup.signature,
        libraries=evaluation.libraries,
        system_name=found.system_name,
        received_at=found.received_at,
        sha256=found.sha256,
    )
