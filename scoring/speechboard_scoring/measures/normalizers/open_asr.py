"""The rules and the tables of the Open ASR Leaderboard's English normalizer.

They are those of huggingface/open_asr_leaderboard (Apache-2.0) at d1e99b25.
"""

import re
from itertools import groupby

from speechboard_scoring.measures.normalizers import english
from speechboard_scoring.measures.normalizers.phrases import by_phrase
from speechboard_scoring.measures.normalizers.whisper import applied

_FILLER = re.compile(r"\b(?:ah|aha|ahh|ahm|eh|ehehe|em|hm|hmm|huh|hum|mhm|mhum|mm|mmm|uh|uhm|uhuh|um|umm)\b")
_COMPOUNDS = {
    "et cetera": "etc",
    "al right": "alright",
    "all right": "alright",
    "o k": "okay",
    **{
        parts: parts.replace(" ", "")
        for parts in (
            *("a m", "e book", "e commerce", "e mail", "hi fi", "how ever"),
            *("lo fi", "p m", "sci fi", "t shirt", "wi fi", "x ray"),
        )
    },
}
_COMPOUND = re.compile(rf"\b(?:{'|'.join(_COMPOUNDS)})\b")
# The first spelling of each name stands for the others.
_NAME_SPELLINGS = """
    aaron/aron alfonso/alphonso alison/allison/alyson allen/alan/allan anne/ann anthony/antony arthur/artur
    brett/bret brian/bryan bridget/bridgette caitlin/kaitlin/kaitlyn/katelyn carl/karl carol/carole/carrol/carroll
    catherine/catharine/katherine/kathryn cathy/kathy charlie/charley/charly chris/kris christina/kristina
    christopher/cristopher/kristopher colin/collin deborah/devorah dennis/denis dominic/dominick douglas/douglass
    dylan/dillon eric/erick/erik fatima/fatimah frederick/frederik/fredrick gail/gayle gary/garry greg/gregg
    henry/henri ivonne/yvonne jackie/jacky jamie/jaime jason/jayson jeff/geoff jeffrey/geoffrey/jeffery
    joanne/joane/joann john/jon jonathan/johnathan/jonathon joseph/josef karen/caren/caryn/karin
    kelly/kelley/kelli/kellye kevin/kevan kristin/kristen laurie/lori lawrence/laurence lee/leigh leslie/lesley
    lily/lilly linda/lynda lindsay/lindsey/linsey louis/lewis lucas/lukas lynn/lynne mark/marc martin/martyn
    matthew/mathew mcarthur/macarthur mccarthy/macarthy/maccarthy mccartney/macartney mcdonald/macdonald
    mcgowan/macgowan mcintosh/macintosh mcintyre/macintyre mckay/mackay mckenzie/mackenzie mclean/maclean
    mcleod/macleod mcmillan/macmillan mcnamara/macnamara megan/meghan michael/micheal michelle/michele miriam/myriam
    mohammed/mahomet/mohamad/mohamed/mohammad/mouhamad/mouhamed/muhamad/muhammad/muhammed molly/mollie
    natalie/nathalie neil/neal nicholas/nicolas nicole/nikole patrick/patrik peter/pieter philip/phillip
    rachel/rachael rajiv/rajeev rebecca/rebekah rob/robb robin/robyn roger/rodger ronda/rhonda russell/russel
    sally/sallie sarah/sara sean/shaun/shawn shane/shayne sherry/cheri/sheri/sherrie simon/symon stacy/stacey/stacie
    steven/stephen stuart/stewart susanne/suzanne teresa/theresa terry/terri thomas/tomas toby/tobey tony/toni
    tracy/tracey/tracie veronica/veronika victor/viktor victoria/viktoria walter/walther yousef/yusef/yusuf zach/zak
    zachary/zachery/zackary
"""
_NAMES = {other: name for name, *others in (each.split("/") for each in _NAME_SPELLINGS.split()) for other in others}
_SPELLINGS = english.american_spellings(
    {
        **{word: word for word in ("archeological", "cancelation", "cancelations", "travelog", "travelogs")},
        "archaeological": "archeological",
        "cancellation": "cancelation",
        "cancellations": "cancelations",
        "etcetera": "etc",
        "flyer": "flier",
        "kay": "okay",
        "mm": "hmm",
        "ok": "okay",
        "pummelled": "pummeled",
        "pummelling": "pummeling",
        "snowploughs": "snowplows",
        "travelogue": "travelog",
        "travelogues": "travelogs",
    }
)

_expand_words = english.replacer(english.CONTRACTIONS | english.TITLES)
_expand_endings = english.ending_expander(r"\b(?:he|here|how|it|she|that|there|this|what|when|where|who|why)")


def normalize(text: str) -> str:
    """
    >>> normalize("Um, it's Sara's twenty-first e-mail to the B. B. C.")
    'it is sarah s 21st email to the bbc'
    """
    return _by_phrase(english.without_brackets(text.lower()))


def _normalize(text: str) -> str:
    text = _expand_endings(_expand_words(english.with_apostrophes_joined(_FILLER.sub("", text))))
    text = " ".join(english.without_symbols(text).split())
    text = _COMPOUND.sub(lambda found: _COMPOUNDS[found[0]], text)
    words = text.split()
    if not (text.replace(" ", "").isalpha() and english.number_words().isdisjoint(words)):
        words = applied(english.number_normalizer(), text).split()
    words = [_NAMES.get(spelled := _SPELLINGS.get(word, word), spelled) for word in words]
    return english.without_lone_symbols(" ".join(_with_letters_joined(words) if len(words) > 1 else words))


def _with_letters_joined(words: list[str]) -> list[str]:
    """A run of single letters or digits is one word. Two are too few if one of them may be "a" or "I"."""
    joined: list[str] = []
    for is_single, group in groupby(words, lambda word: len(word) == 1 and word.isalnum()):
        run = list(group)
        joined += ["".join(run)] if is_single and (len(run) > 2 or {"a", "i"}.isdisjoint(run)) else run
    return joined


_by_phrase = by_phrase(_normalize, {*english.PARTICIPLES, *english.number_words(), *" ".join(_COMPOUNDS).split()})
