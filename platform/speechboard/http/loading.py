"""Loading an object together with the check of who asks. An outsider gets 404."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from speechboard.accounts.models import Viewer
from speechboard.challenges.models import Challenge, Phase
from speechboard.results.visibility import Access, access
from speechboard.submissions.models import Submission


def load_challenge(viewer: Viewer, slug: str) -> Challenge:
    return get_object_or_404(Challenge.objects.visible_to(viewer), slug=slug)


def load_phase(viewer: Viewer, phase_id: int) -> Phase:
    # Not through `visible_to`: nearly every request comes here, and its subqueries are slow to build.
    phase = get_object_or_404(Phase.objects.select_related("task__track__challenge", "active_setup"), pk=phase_id)
    if phase.challenge.is_draft and not phase.challenge.is_organized_by(viewer):
        raise Http404
    return phase


def load_submission(viewer: Viewer, submission_id: int) -> tuple[Submission, Access]:
    submission = get_object_or_404(Submission.objects.prefetch_related("evaluations__setup"), pk=submission_id)
    submission.phase = load_phase(viewer, submission.phase_id)
    allowed = access(viewer, submission.phase)
    if not allowed.may_open(submission):
        raise Http404
    return submission, allowed
