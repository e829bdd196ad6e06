"""How uploads and statistics are kept, where they are long."""

import gzip
import hashlib
import io
import json
import os
import zipfile

import pandas as pd
from django.core.files.storage import default_storage

from speechboard.core.storage import read_bytes, upload_key
from speechboard.results.organizer.exports import write_counted_files
from speechboard.results.visibility import full_access
from speechboard.submissions.evaluations import statistics
from tests.site.cast import change, file, make_phase, scored

IDS = [
    f"corpus/evaluation/speaker{number % 50}/{hashlib.md5(b'%d' % number).hexdigest()[:8]}" * 2
    for number in range(15_000)
]
KEY = "".join(f"{item},{number % 3 // 2}\n" for number, item in enumerate(IDS))
SCORES = "".join(f"{item},{number % 7}\n" for number, item in enumerate(IDS)).encode()


def test_a_long_list_is_kept_compressed_and_comes_back_as_it_was_sent(challenge, organizer, owner, visit):
    sent = scored(owner, make_phase(challenge, "detection", file(KEY, "key.csv")), file(SCORES, "scores.csv"))
    assert (sent.size, sent.sha256) == (len(SCORES), hashlib.sha256(SCORES).hexdigest())
    assert default_storage.size(sent.file_key) < len(SCORES) / 4
    assert default_storage.size(sent.evaluation.statistics_key) < len(IDS)
    download = visit(owner).get(f"/submissions/{sent.pk}/file")
    assert (download.getvalue(), int(download["Content-Length"])) == (SCORES, len(SCORES))
    write_counted_files(organizer, challenge, packed := io.BytesIO())
    with zipfile.ZipFile(packed) as archive:
        assert list(map(archive.read, archive.namelist())) == [SCORES]


def test_a_file_that_would_not_shrink_is_kept_as_it_is():
    assert not upload_key("submissions", file(os.urandom(2 << 20), "clips.zip")).endswith(".zst")


def test_statistics_are_the_same_whether_or_not_the_setup_keeps_their_items(challenge, owner):
    phase = make_phase(challenge, "classification", file("id,speaker,label\na,s,1\nb,s,2\nc,t,2\n", "key.csv"))
    shared = scored(owner, phase, file("a,2\nc,2\n", "one.csv")).evaluation
    table = full_access(phase).statistics(shared)
    change(phase.active_setup, items_key="")
    whole = scored(owner, phase, file("c,2\na,2\n", "two.csv")).evaluation
    pd.testing.assert_frame_equal(statistics.decode(read_bytes(whole.statistics_key), bytes), table)
    assert (table["group"].tolist(), whole.metrics) == (["s", "s", "t"], shared.metrics)


def test_a_table_with_other_rows_does_not_get_the_setups_groups():
    items = statistics.encode_items(pd.DataFrame({"item": ["a", "b"], "group": ["s", "t"]}))
    assert statistics.with_items(pd.DataFrame({"item": ["b", "a"], "group": ["b", "a"]}), items) is None


def test_both_formats_give_every_cell_back():
    columns = {
        "item": ["é\ud800", ""],
        "n": [2**62, -1],
        "x": [0.1 + 0.2, None],
        "kept": [True, False],
        "t": [None, "1"],
    }
    first = statistics.decode(gzip.compress(json.dumps({"format": 1, "columns": columns}).encode()), bytes)
    pd.testing.assert_frame_equal(first, pd.DataFrame(columns), check_exact=True)
    pd.testing.assert_frame_equal(statistics.decode(statistics.encode(first), bytes), first, check_exact=True)
