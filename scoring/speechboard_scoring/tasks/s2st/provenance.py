"""What the models' scores came from."""

from speechboard_scoring.inference import listening
from speechboard_scoring.inference.isolated import beats, comet
from speechboard_scoring.messages import Message, joined
from speechboard_scoring.system.libraries import installed_versions
from speechboard_scoring.tasks.s2st.options import MODEL_ROLES, S2stOptions
from speechboard_scoring.tasks.s2st.preset import STEB, STEB_PROMPTS
from speechboard_scoring.tasks.s2st.prompting import prompts_hash

BACKEND_NAMES = {"classifier": "sliding-window classifier (not STEB's)", "x-vector": "x-vector (not STEB's)"}


def signature_parts(options: S2stOptions) -> dict[str, object]:
    """Returns every model, back end and prompt that can move a score."""
    parts: dict[str, object] = dict(options.models)
    if options.asr:
        parts["asr_backend"] = options.asr_backend
    if options.events:
        parts["events_backend"] = BACKEND_NAMES.get(options.events_backend, options.events_backend)
        if options.asr:
            parts["word_times"] = "aligned" if options.aligner or options.asr_backend == "whisper" else "evenly spread"
    if options.speaker:
        parts["speaker_backend"] = BACKEND_NAMES.get(options.speaker_backend, options.speaker_backend)
    if options.has_precision:
        parts["precision"] = options.signed_precision
    if options.aligner and options.precision == "float16":
        parts["aligner_precision"] = listening.aligner_precision(options)
    if options.served_models and options.is_neutral:
        parts["unset_sampling"] = options.unset_sampling
    if prompts := prompts_hash(options):
        parts["prompts"] = prompts
    return parts


def library_versions(options: S2stOptions) -> dict[str, str]:
    versions: dict[str, str] = {}
    uses_beats = options.events and options.events_backend == "beats"
    if uses_beats:
        versions |= beats.child.titled_versions()
    if options.comet or options.comet_qe or options.xcomet:
        versions |= comet.child.library_versions()
    if options.events and not uses_beats:
        versions |= installed_versions("torch", "transformers")
    return versions | listening.library_versions(options)


def gaps_to_the_paper(options: S2stOptions) -> list[str]:
    """Returns what a setup that asks for STEB's configuration still lacks."""
    gaps: list[str] = []
    lacking = [name for name, role in STEB_PROMPTS.items() if role in options.models and not getattr(options, name)]
    if lacking:
        message = Message(
            "STEB's prompts are missing ({lacking}), so Speechboard's own are used, and emotion, style and NV "
            "cannot be compared with the paper's. `speechboard s2st prompts` reads them from STEB's repository.",
            lacking=joined(lacking),
        )
        gaps.append(message)
    if absent := [role for role in STEB if role in MODEL_ROLES and role not in options.models]:
        gaps.append(Message("These of STEB's models are not set: {absent}.", absent=joined(absent)))
    return gaps
