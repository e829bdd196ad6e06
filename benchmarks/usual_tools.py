"""What people compute these figures with today. Each function takes two files, and gives our metrics' keys.

python -m benchmarks.usual_tools FUNCTION REFERENCE HYPOTHESIS
"""

import json
import sys
from importlib import import_module
from pathlib import Path
from statistics import fmean


def jiwer(reference, hypothesis):
    import jiwer

    wanted, given = (
        {line.split()[0]: " ".join(line.split()[1:]) for line in Path(path).read_text().splitlines()}
        for path in (reference, hypothesis)
    )
    sides = list(wanted.values()), [given.get(item, "") for item in wanted]
    return {"wer": jiwer.wer(*sides), "cer": jiwer.cer(*([text.replace(" ", "") for text in side] for side in sides))}


def chime8(reference, hypothesis, checkout):
    """Does what chime-utils does for one scenario, with the normalizer of its checkout."""
    import meeteval

    sys.path.insert(0, f"{checkout}/chime_utils/text_norm")
    normalize = import_module("whisper_like").EnglishTextNormalizer()
    wanted, given = (
        meeteval.io.load(path).to_seglst().map(lambda turn: {**turn, "words": normalize(turn["words"])})
        for path in (reference, hypothesis)
    )
    return {"tcpwer": meeteval.wer.combine_error_rates(meeteval.wer.tcpwer(wanted, given, collar=5)).error_rate}


def open_asr(reference, hypothesis, checkout):
    """Does what the Open ASR Leaderboard does for one data set, with the normalizer of its checkout."""
    from kaldialign import batch_error_rate

    sys.path.insert(0, checkout)
    normalize = import_module("normalizer").EnglishTextNormalizer()
    sides = (
        [normalize(line.partition(" ")[2]).split() for line in Path(path).read_text().splitlines()]
        for path in (reference, hypothesis)
    )
    pairs = [pair for pair in zip(*sides, strict=True) if pair[0]]
    return {"wer": batch_error_rate(*zip(*pairs, strict=True), merge_compounds=True)["err_rate"]}


def pyannote(reference, hypothesis, collar=0.0, ignore_overlap=False):
    from pyannote.core import Timeline
    from pyannote.database.util import load_rttm
    from pyannote.metrics.diarization import DiarizationErrorRate, JaccardErrorRate

    wanted, given = load_rttm(reference), load_rttm(hypothesis)
    # Its collar is the whole width, and md-eval's is that of each side.
    metrics = {"der": DiarizationErrorRate(collar=2 * collar, skip_overlap=ignore_overlap), "jer": JaccardErrorRate()}
    for session, turns in wanted.items():
        span = Timeline([turns.get_timeline().extent() | given[session].get_timeline().extent()])
        for metric in metrics.values():
            metric(turns, given[session], uem=span)
    return {key: abs(metric) for key, metric in metrics.items()}


def pandas(reference, hypothesis):
    """Only reads."""
    import pandas as pd

    return {"rows": sum(len(pd.read_csv(path, sep=" ", header=None)) for path in (reference, hypothesis))}


def read_csv(reference, hypothesis):
    """Only reads."""
    import pandas as pd

    return {"rows": sum(map(len, [pd.read_csv(reference), pd.read_csv(hypothesis)]))}


def _joined(reference, hypothesis):
    import pandas as pd

    true, given = (pd.read_csv(path, index_col="id", float_precision="round_trip") for path in (reference, hypothesis))
    return true, given.loc[true.index]


def classification(reference, hypothesis):
    from sklearn.metrics import f1_score, recall_score

    sides = _joined(reference, hypothesis)
    return {"macro_f1": f1_score(*sides, average="macro"), "uar": recall_score(*sides, average="macro")}


def regression(reference, hypothesis):
    from scipy.stats import kendalltau, spearmanr

    true, given = _joined(reference, hypothesis)
    functions = {"spearman": spearmanr, "kendall": kendalltau}
    return {key: fmean(each(true[name], given[name])[0] for name in true) for key, each in functions.items()}


def detection(reference, hypothesis):
    true, given = _joined(reference, hypothesis)
    return _of_curve(true["label"] == "bonafide", given["score"])


def scikit_learn(reference, hypothesis):
    labels, scores = (
        {trial: float(value) for value, trial in (line.split(" ", 1) for line in Path(path).read_text().splitlines())}
        for path in (reference, hypothesis)
    )
    return _of_curve(list(labels.values()), [scores[trial] for trial in labels])


def _of_curve(labels, scores, p_target=0.05):
    from scipy.interpolate import interp1d
    from scipy.optimize import brentq
    from sklearn.metrics import roc_curve

    false_alarm, hit, _ = roc_curve(labels, scores)
    curve = interp1d(false_alarm, hit)
    costs = (p_target * (1 - hit) + (1 - p_target) * false_alarm) / min(p_target, 1 - p_target)
    return {"min_dcf": costs.min(), "eer": brentq(lambda rate: 1 - rate - curve(rate), 0, 1)}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
