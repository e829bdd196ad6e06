"""Running each model of a setup once, so that a wrong name shows before any upload waits for it."""

from pathlib import Path
from tempfile import TemporaryDirectory

from speechboard_scoring.audio.clips import Clip
from speechboard_scoring.audio.encoding import tone_wav
from speechboard_scoring.hooks import Hooks
from speechboard_scoring.inference import listening
from speechboard_scoring.inference.isolated import comet
from speechboard_scoring.inference.isolated.comet import TRIAL_SENTENCE
from speechboard_scoring.inference.local import aligner
from speechboard_scoring.tasks.s2st import judges
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.sounds import detect_events


def try_model(role: str, language: str, options: S2stOptions) -> None:
    name, hooks = options.models[role], Hooks()  # These hooks remember nothing, so the model must really answer.
    with TemporaryDirectory() as folder:
        clip = Clip(path=Path(folder) / "tone.wav", seconds=1, sha256="")
        clip.path.write_bytes(tone_wav())
        match role:
            case "asr":
                listening.transcribe([clip], language, options, hooks, timed=options.needs_word_times)
            case "aligner":
                aligner.align([clip], [TRIAL_SENTENCE], name, hooks, half=options.is_half)
            case "captioner":
                judges.caption([clip], options, hooks)
            case "llm":
                kind = "nv" if options.split == "event" else "emotion"
                judges.judge(kind, [judges.Case(TRIAL_SENTENCE, TRIAL_SENTENCE)], options, hooks)
            case "events":
                detect_events([clip], options, hooks)
            case "speaker":
                listening.compare_voices([(clip, clip)], options, hooks)
            case _:
                comet.try_model(name, role)
