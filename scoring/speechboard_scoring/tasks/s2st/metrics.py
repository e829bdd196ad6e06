"""The metrics of s2st. One whose column the statistics lack is null."""

from collections.abc import Iterator

from speechboard_scoring.measures.bleu import corpus_bleu
from speechboard_scoring.messages import Message
from speechboard_scoring.statistics.metrics import Metric, mean
from speechboard_scoring.tasks.s2st.options import S2stOptions
from speechboard_scoring.tasks.s2st.preset import PAPER_COLUMNS

ASR_BLEU = Metric(
    "asr_bleu", "ASR-BLEU", Message("Corpus BLEU of what a recognizer hears in the clips."), corpus_bleu("asr_bleu")
)
BLEU = Metric("bleu", "BLEU", Message("Corpus BLEU of the submitted text."), corpus_bleu("bleu"))
DURATION_RATIO = Metric(
    "duration_ratio",
    Message("Duration ratio"),
    Message("Mean length of a clip over that of its source; 1 is best."),
    mean("duration_ratio"),
    better=None,
    can_rank=False,
    ideal=1,
)

_COMETS = {"comet": "COMET", "comet_qe": "COMET-QE", "xcomet": "XCOMET", "xcomet_qe": "XCOMET-QE"}


def all_metrics(options: S2stOptions) -> list[Metric]:
    """With the preset, those of the paper's table come first, in its order."""
    first = PAPER_COLUMNS if options.preset else ()
    return sorted(_metrics(options), key=lambda metric: first.index(metric.key) if metric.key in first else len(first))


def _metrics(options: S2stOptions) -> list[Metric]:
    return [
        ASR_BLEU,
        BLEU,
        *_comets(),
        _mean("emotion", Message("Emotion"), Message("How well the source's emotion is kept, judged from 1 to 5."), 2),
        _mean(
            "style", Message("Style"), Message("How well the source's scenario style is kept, judged from 1 to 5."), 2
        ),
        _mean("nv", "NV", Message("How well non-verbal sounds such as laughter are kept, judged from 1 to 5."), 2),
        _mean(
            "event_f1", Message("Event F1"), Message("Mean F1 between the sound events of a clip and of its source.")
        ),
        _mean(
            "speaker_similarity",
            Message("Speaker similarity"),
            Message("Mean cosine between the voices of a clip and its source."),
        ),
        *(
            _mean(
                slc_key(limit),
                f"SLC {limit}",
                Message("Share of clips within {percent}% of their source's length.", percent=f"{limit * 100:g}"),
            )
            for limit in options.slc_thresholds
        ),
        DURATION_RATIO,
    ]


def slc_key(threshold: float) -> str:
    return f"slc_{threshold}"


def _comets() -> Iterator[Metric]:
    for key, label in _COMETS.items():
        if key.endswith("_qe"):
            speech = Message("Mean {label} of what a recognizer hears, given the source text alone.", label=label)
            text = Message("Mean {label} of the submitted text, given the source text alone.", label=label)
        else:
            speech = Message(
                "Mean {label} of what a recognizer hears, given the source text and its reference translation.",
                label=label,
            )
            text = Message(
                "Mean {label} of the submitted text, given the source text and its reference translation.", label=label
            )
        yield _mean(f"asr_{key}", f"ASR-{label}", speech)
        yield _mean(key, label, text)


def _mean(key: str, label: str, description: str, decimals: int = 3) -> Metric:
    return Metric(key, label, description, mean(key), decimals=decimals)
