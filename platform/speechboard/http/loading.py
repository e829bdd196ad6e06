"""Loading an object together with the check of who asks. An outsider gets 404."""

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Challenge, DataFile, Phase
from speechboard.challenges.previews import previewed_by
from speechboard.results.boards.board import BENCHMARK
from speechboard.results.visibility import Access, access, may_download
from speechboard.submissions.models import Submission


def load_challenge(viewer: Viewer, slug: str) -> Challenge:
    if "\0" in slug:  # PostgreSQL refuses to look for it.
        raise Http404
    return get_object_or_404(Challenge.objects.visible_to(viewer), slug=slug)


def fetch_phase(phase_id: int) -> Phase:
    """Checks no access. Pass the phase to `board_access`, or use `load_phase`."""
    return get_object_or_404(Phase.objects.select_related("task__track__challenge", "active_setup"), pk=phase_id)


def load_phase(viewer: Viewer, phase_id: int) -> Phase:
    return _visible(viewer, fetch_phase(phase_id))


def _visible(viewer: Viewer, phase: Phase) -> Phase:
    # Nearly every request comes here, and the subqueries of `visible_to` are slow to build.
    if phase.challenge.is_draft and not (
        phase.challenge.is_organized_by(viewer) or previewed_by(viewer) == phase.challenge.pk
    ):
        raise Http404
    return phase


def board_access(request: HttpRequest, phase: Phase) -> Access:
    """An organizer sees what the public sees, unless the query says `view=organizer`."""
    allowed = access(request.user, _visible(request.user, phase), as_public=request.GET.get("view") != "organizer")
    return with_board(allowed, request.GET.get("board", ""))


def with_board(allowed: Access, name: str) -> Access:
    """A script that names a board which is not there must not get the contest's in its place."""
    if name and not (name == BENCHMARK and allowed.phase.has_benchmark):
        raise Http404
    return allowed.of_benchmark() if name else allowed


def load_board_access(request: HttpRequest, phase_id: int) -> Access:
    allowed = board_access(request, fetch_phase(phase_id))
    if not allowed.sees_board:
        raise Http404
    return allowed


def load_submission(viewer: Viewer, submission_id: int) -> tuple[Submission, Access]:
    submission = get_object_or_404(Submission.objects.prefetch_related("evaluations__setup"), pk=submission_id)
    submission.phase = load_phase(viewer, submission.phase_id)
    allowed = access(viewer, submission.phase)
    if not allowed.may_open(submission):
        raise Http404
    return submission, allowed


def load_data_file(viewer: Viewer, slug: str, name: str) -> DataFile:
    data = get_object_or_404(load_challenge(viewer, slug).data_files, name=name.replace("\0", "/"))
    if not may_download(viewer, data):
        raise Http404
    return data
