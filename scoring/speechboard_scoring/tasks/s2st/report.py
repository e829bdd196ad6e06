"""The spread of duration ratios."""

import pandas as pd

from speechboard_scoring.reporting import Report, histogram


def utterances_report(table: pd.DataFrame) -> Report:
    ratios = histogram(table["duration_ratio"].to_numpy(float), 0, 2, bins=20)
    return Report(table, data={"ratios": ratios, "without_clip": int(table["seconds"].isna().sum())})
