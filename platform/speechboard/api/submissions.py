from datetime import datetime
from typing import Annotated, Literal, cast

from django.http import Http404, HttpRequest
from django.utils import timezone
from ninja import Field, File, Form, Router, Schema, Status, UploadedFile

from speechboard.accounts.models import User
from speechboard.api.auth import TOKEN
from speechboard.challenges.replies import given_under
from speechboard.http.arrival import last_byte_of
from speechboard.http.loading import load_phase, load_submission
from speechboard.results.reports.history import history
from speechboard.results.visibility import Access, access
from speechboard.submissions.contest.choices import choose
from speechboard.submissions.models import Progress, Submission
from speechboard.submissions.uploads.declarations import PREFIX, attach, declared_values
from speechboard.submissions.uploads.submitting import admit, submit
from speechboard_scoring.messages import translated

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
    message: str = Field(description="In the language of Accept-Language, or else in English.")
    code: str | None = Field(
        description="The kind of fault, in any language. Null for one that an earlier release stored."
    )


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
    time_zone: str = Field(description="The challenge's: UTC, AoE, or a name such as Asia/Tokyo.")
    sha256: str
    declarations: dict[str, str] = Field(description="By the question's slug. That of a file is its name.")
    void: str | None = Field(description="The organizers' reason, if they have voided it.")


class OwnSubmissionOut(SubmissionOut):
    file_name: str
    check_only: bool
    counts: bool = Field(description="It is the one that is ranked.")
    role: str = Field(description="primary or contrastive if your team has marked it so, and else empty.")


class OwnSubmissions(Schema):
    items: list[OwnSubmissionOut]


class RoleIn(Schema):
    role: Literal["primary", "contrastive", ""] = Field(description="Empty takes the mark away.")


class AttachmentOut(Schema):
    id: str


class Refusal(Schema):
    detail: str


@router.post(
    "/phases/{int:phase_id}/submissions",
    response={202: SubmissionOut, frozenset({403, 413, 429}): Refusal},
    url_name="upload",
)
def upload(
    request: HttpRequest, phase_id: int, file: File[UploadedFile], details: Form[Details]
) -> Status[SubmissionOut]:
    """Upload a file. The answer is 429 without quota, and 403 outside the phase's dates or without a team.

    Give each declaration as a field `declare.SLUG`. The phase lists them.
    """
    phase = load_phase(request.user, phase_id)
    declarations = given_under(PREFIX, request.POST, request.FILES)
    user, received_at = cast(User, request.user), last_byte_of(request)
    created = submit(user, phase, file, **details.model_dump(), received_at=received_at, declarations=declarations)
    return Status(202, _described(created, access(request.user, phase)))


@router.get("/submissions/{int:submission_id}", response=SubmissionOut)
def submission(request: HttpRequest, submission_id: int) -> SubmissionOut:
    """For the team that sent it and for the organizers."""
    return _described(*load_submission(request.user, submission_id))


@router.get("/phases/{int:phase_id}/submissions", response=OwnSubmissions)
def submissions(request: HttpRequest, phase_id: int) -> OwnSubmissions:
    """Your team's, newest first. An organizer who is in no team gets the baselines."""
    return OwnSubmissions(items=_own(access(request.user, load_phase(request.user, phase_id))))


@router.put("/submissions/{int:submission_id}/role", response={200: OwnSubmissionOut, frozenset({400, 403}): Refusal})
def set_role(request: HttpRequest, submission_id: int, wanted: RoleIn) -> OwnSubmissionOut:
    """Make one of your team's submissions primary or contrastive. The answer is 403 after the deadline."""
    found, allowed = load_submission(request.user, submission_id)
    if allowed.team != found.team:
        raise Http404
    choose(found, wanted.role)
    return next(each for each in _own(allowed) if each.id == found.pk)


@router.post("/phases/{int:phase_id}/attachments", response={201: AttachmentOut, frozenset({400, 403, 429}): Refusal})
def attachment(request: HttpRequest, phase_id: int, file: File[UploadedFile]) -> Status[AttachmentOut]:
    """Send the file of a declaration ahead of a resumable upload, whose metadata then gives its `id`."""
    received_at = last_byte_of(request) or timezone.now()
    team = admit(cast(User, request.user), load_phase(request.user, phase_id), received_at)
    return Status(201, AttachmentOut(id=attach(team, file).sha256))


def _own(allowed: Access) -> list[OwnSubmissionOut]:
    team = allowed.team or allowed.phase.challenge.teams.filter(is_baseline=True).first()
    return [
        OwnSubmissionOut(
            **dict(_described(entry.submission, allowed)),
            file_name=entry.submission.file_name,
            check_only=entry.submission.check_only,
            counts=entry.counts,
            role=entry.choice,
        )
        for entry in (history(allowed, team) if team else [])
    ]


def _described(found: Submission, allowed: Access) -> SubmissionOut:
    evaluation, void = found.evaluation, found.void
    return SubmissionOut(
        id=found.pk,
        phase=found.phase_id,
        status=evaluation.status,
        finished=evaluation.is_finished,
        place_in_queue=evaluation.place_in_queue,
        progress=evaluation.progress,
        reason=translated(evaluation.reason_message),
        findings=[FindingOut(**each) for each in allowed.findings(evaluation)],
        metrics=allowed.metrics(evaluation),
        signature=evaluation.setup.signature,
        libraries=evaluation.libraries,
        system_name=found.system_name,
        received_at=found.received_at,
        time_zone=allowed.phase.challenge.time_zone,
        sha256=found.sha256,
        declarations=declared_values(found),
        void=void.reason if void else None,
    )
