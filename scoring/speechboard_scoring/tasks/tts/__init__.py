"""Speech synthesis and voice conversion, as in Seed-TTS-eval and the Blizzard Challenge."""

from speechboard_scoring.tasks.tts.task import Tts

__all__ = ["Tts"]
