"""Whatever challenge.yaml holds, it gives a manifest or a BundleError."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from speechboard.challenges.bundles.opening import open_bundle
from speechboard.challenges.bundles.reading import BundleError
from speechboard.config.resources import RESOURCES
from tests.examples import examples
from tests.scoring.mutations import WORDS, mutate

HEAD = "slug: a\ntitle: A\n"
PHASE = "tracks: [{slug: t, title: T, tasks: [{slug: t, title: T, kind: slu, phases: [{slug: p, title: P, %s}]}]}]"
YAML_WORDS = [b"!!bool x", b"!!timestamp x", b"!!set {a}", b"&a [*a]", b"<<:", b"? [a]", b'"\\UFFFFFFFF"', *WORDS]


def read(folder, content):
    (folder / "challenge.yaml").write_bytes(content)
    with open_bundle(folder) as bundle:
        return bundle.manifest


def doubling(first, step):
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} {step % f'[*a{n}, *a{n}]'}\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("draft: !!bool x", "draft: "),
        (PHASE % "opens_at: !!timestamp x", "opens_at: "),
        (PHASE % "opens_at: 0001-01-01T00:00:00+23:00", "opens_at: the year 1 "),
        (PHASE % "closes_at: 9999-12-31T23:59:59-12:00", "closes_at: the year 9999 "),
        (r'summary: "\UFFFFFFFF"', "not valid YAML"),
        (r'summary: "\0"', r"line 3: '\x00'"),
        (PHASE % r'options: {a: "\ud800"}', r"line 3: '\ud800'"),
        ("summary:\xa0copied", r"line 3: YAML does not take '\xa0'"),
        pytest.param(doubling("[x]", "%s") + "? *a40\n: 1", "a key must be plain text", id="aliases as a key"),
        pytest.param(doubling("{x: 1}", "{<<: %s}"), "fewer aliases", id="aliases merged"),
    ],
)
def test_odd_yaml_is_refused_with_its_cause(tmp_path, text, named):
    with pytest.raises(BundleError) as refusal:
        read(tmp_path, (HEAD + text).encode())
    assert named in str(refusal.value)


def test_tagged_values_and_escaped_emoji_are_read(tmp_path):
    manifest = read(tmp_path, HEAD.encode() + b'draft: !!bool yes\nmax_team_size: !!int 3\nsummary: "\\ud83c\\udfa4"')
    assert (manifest.is_draft, manifest.max_team_size, manifest.summary) == (True, 3, "🎤")


@examples(100)
@given(seed=st.integers(0, 2**32))
def test_damaged_manifest_is_read_or_refused(tmp_path_factory, seed):
    content = mutate((RESOURCES / "fixtures/templates/starter/challenge.yaml").read_bytes(), Random(seed), YAML_WORDS)
    try:
        assert read(tmp_path_factory.mktemp("bundle"), content).model_dump_json(warnings=False)
    except BundleError as refusal:
        assert str(refusal).encode()
