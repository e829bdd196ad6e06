"""Time-stamped, speaker-attributed speech recognition: who said what, and when."""

from speechboard_scoring.tasks.tsa_asr.task import TsaAsr

__all__ = ["TsaAsr"]
