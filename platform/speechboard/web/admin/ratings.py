"""A phase's listening test: its packs, the import of its ratings, and the preview of each change."""

import secrets
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from speechboard.challenges.audit import audit
from speechboard.challenges.models import Phase
from speechboard.core.errors import Refused
from speechboard.core.languages import as_written
from speechboard.core.storage import plain_name
from speechboard.http.downloads import attachment, written_attachment
from speechboard.results.ratings import imports, packs
from speechboard.results.visibility import Access, access
from speechboard.submissions.contest.reveal import awaits_ratings
from speechboard.submissions.models import RatingImport
from speechboard.submissions.ratings.scores import applied_imports, in_force
from speechboard.web.admin.rating_forms import ColumnsForm, PackForm
from speechboard.web.admin.scoped import own
from speechboard.web.requests import SignedInRequest, admin_page, showing_refusal
from speechboard_scoring.messages import Message, translated
from speechboard_scoring.messages.findings import Finding

USUAL_ITEMS = 50


def overview(request: SignedInRequest, phase_id: int) -> HttpResponse:
    allowed = _load(request, phase_id)
    phase, action = allowed.phase, request.POST.get("action")
    made = list(phase.rating_packs.all())
    usual = {"items": made[-1].item_count, "seed": made[-1].seed} if made else {}
    form = PackForm(
        request.POST if action == "pack" else None,
        initial=usual or {"items": USUAL_ITEMS, "seed": secrets.token_hex(4)},
    )
    findings: list[Finding] = []
    with showing_refusal(request):
        if form.is_valid():
            chosen = form.cleaned_data
            pack = packs.make_pack(allowed, chosen["items"], chosen["seed"], chosen["has_references"])
            messages.success(request, _("Pack {number} is ready to download.").format(number=pack.pk))
            return redirect(request.path)
        if action == "import":
            preview, findings = _read_upload(request, allowed)
            if preview:
                return redirect("admin:rating_import", phase.pk, preview.pk)
        if action in ("complete", "reopen"):
            imports.set_complete(allowed, action == "complete")
            if phase.is_revealed:
                messages.success(request, _("The results of {phase} are public.").format(phase=phase))
            return redirect(request.path)
    context = {"form": form, "packs": made, "findings": [finding.for_reader() for finding in findings]}
    return admin_page(request, "ratings", context | _state(allowed))


def _state(allowed: Access) -> dict[str, Any]:
    phase = allowed.phase
    made = list(phase.rating_packs.all())
    packed = {submission for pack in made for submission in pack.submissions}
    names = {pack: {clip.name for clip in pack.clips if clip.is_answered} for pack in made}
    ratings, scales = in_force(each.ratings for each in applied_imports(phase)), phase.task.rating_scales
    rated = {scale: {clip for clip, _listener in ratings.get(scale.key, {})} for scale in scales}
    return {
        "title": _("Ratings of {phase}").format(phase=phase),
        "phase": phase,
        "why_no_pack": packs.why_no_pack(phase),
        "unpacked": [
            each.submission for each in packs.to_be_rated(phase) if packed and each.submission_id not in packed
        ],
        "imports": phase.rating_imports.exclude(state=RatingImport.State.PREVIEW).defer("ratings"),
        "progress": [
            (scale, pack, len(own & clips), len(own - clips))
            for scale, clips in rated.items()
            for pack, own in names.items()
        ],
        "awaits_ratings": awaits_ratings(phase),
        "has_ratings": any(rated.values()),
    }


def _read_upload(request: SignedInRequest, allowed: Access) -> tuple[RatingImport | None, list[Finding]]:
    sent: Any = request.FILES.get("table")
    if sent is None:
        raise Refused(_("Choose a table of ratings."))
    with TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        with (path := Path(folder, plain_name(sent.name))).open("wb") as copy:
            copy.writelines(sent.chunks())
        return imports.read_upload(allowed, path, sent.name)


def decide(request: SignedInRequest, phase_id: int, import_id: int) -> HttpResponse:
    """Shows what an import would change or, once it is made, what undoing it would."""
    allowed = _load(request, phase_id)
    phase, action = allowed.phase, request.POST.get("action")
    table, back = phase.rating_imports.filter(pk=import_id).first(), redirect("admin:ratings", phase.pk)
    is_preview = table is not None and table.state == RatingImport.State.PREVIEW
    if (
        table is None
        or table.state == RatingImport.State.UNDONE
        or action not in (None, *(("show", "import", "discard") if is_preview else ("undo",)))
    ):
        messages.info(request, _("That import has been made, undone or discarded already."))
        return back
    if action == "discard":
        phase.rating_imports.filter(pk=table.pk, state=RatingImport.State.PREVIEW).delete()
        return back
    form = ColumnsForm(phase.task, list(table.ratings), request.POST.dict()) if is_preview else None
    plan, problem, token = None, "", request.POST.get("token", "")
    try:
        if form is None:
            plan = imports.plan_undo(allowed, table)
        elif form.is_valid():
            plan = imports.plan_import(allowed, table, form.chosen_scales())
        if plan and action == "import":
            imports.apply_import(allowed, table, plan, token)
            messages.success(request, _("The ratings are imported."))
            return back
        if plan and action == "undo":
            imports.undo_import(allowed, table, plan, token)
            messages.success(request, _("The import is undone."))
            return back
    except Refused as refusal:
        problem = translated(refusal)
    title = _("Import {file}?") if is_preview else _("Undo the import of {file}?")
    context = {
        "title": title.format(file=table.file_name),
        "phase": phase,
        "form": form,
        "plan": plan,
        "problem": problem,
    }
    findings = [Finding.from_stored(each).for_reader() for each in table.findings if is_preview]
    return admin_page(request, "rating_import", context | {"findings": findings})


def pack_file(request: SignedInRequest, phase_id: int, pack_id: int) -> FileResponse:
    allowed = _load(request, phase_id)
    phase, pack = allowed.phase, get_object_or_404(allowed.phase.rating_packs, pk=pack_id)
    audit(
        request.user,
        phase.challenge,
        Message("Downloaded pack {number} of {phase}.", number=pack.pk, phase=as_written(phase)),
    )
    return written_attachment(lambda target: packs.write_pack(allowed, pack, target), f"pack-{pack.pk}.zip")


def key_file(request: SignedInRequest, phase_id: int, pack_id: int) -> FileResponse:
    allowed = _load(request, phase_id)
    pack = get_object_or_404(allowed.phase.rating_packs, pk=pack_id)
    name = f"organizers-only-key-of-pack-{pack.pk}.csv"
    audit(request.user, allowed.phase.challenge, Message("Downloaded {name}.", name=name))
    return attachment(packs.pack_key(allowed, pack), name)


def _load(request: SignedInRequest, phase_id: int) -> Access:
    phase = get_object_or_404(own(Phase, request), pk=phase_id)
    if not phase.task.scorer.can_be_rated:
        raise Http404
    return access(request.user, phase)
