"""The metrics that a model gives a clip. One whose column the statistics lack is null."""

from speechboard_scoring.families.clips.options import ClipOptions
from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import Metric, mean, ratio

DNSMOS = Metric("dnsmos", "DNSMOS", Message("Mean overall quality by DNSMOS P.835, from 1 to 5."), mean("dnsmos"))


def error_rates(options: ClipOptions) -> list[Metric]:
    if options.error_rate == "clips":
        words = Message("The mean of each clip's word error rate, on what a recognizer hears."), mean("wer")
        characters = Message("The mean of each clip's character error rate, on what a recognizer hears."), mean("cer")
    else:
        words = Message("Errors per word of the text, in what a recognizer hears."), ratio("word_errors", "words")
        characters = (
            Message("Errors per character of the text, in what a recognizer hears."),
            ratio("character_errors", "characters"),
        )
    return [
        Metric("wer", "WER", *words, "lower", percent=True),
        Metric("cer", "CER", *characters, "lower", percent=True),
    ]


def speaker_similarity(description: str) -> Metric:
    key = "speaker_similarity"
    return Metric(key, Message("Speaker similarity"), description, mean(key), decimals=3)
