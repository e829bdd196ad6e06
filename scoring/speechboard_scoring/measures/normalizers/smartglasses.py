"""The rule of the script on the `utils` branch of the SmartGlasses Challenge's toolkit (92b6c5a)."""

import re
import string
import unicodedata

_DIGITS = "零一二三四五六七八九"
_PLACES = ("千", "百", "十", "")
_GROUPS = ("亿", "万", "")
_MAX_DIGITS = len(_PLACES) * len(_GROUPS)

_MARKS = "、。，？！：；‘’“”（）【】《》「」『』—–…～·•＠●■□◆◇▲△▼▽★☆♀♂⊙◎○※" + string.punctuation.replace("'", "")
_INVISIBLE = re.compile("[\u200b-\u200f\u2060-\u2064\ufeff]")
_NUMBER = re.compile(r"(\d+)(?:\.(\d+))?")
_MARK = re.compile(f"[{re.escape(_MARKS)}]")
_WORD = "[\u4e00-\u9fff\u3400-\u4dbf]|[^\\s\u4e00-\u9fff\u3400-\u4dbf]+"


def normalize(text: str) -> str:
    """
    >>> normalize("走了12.5公里，OK！")
    '走 了 十 二 点 五 公 里 OK'
    """
    text = _NUMBER.sub(_number, _INVISIBLE.sub("", unicodedata.normalize("NFC", text)))
    return " ".join(re.findall(_WORD, _MARK.sub("", text)))


def _number(number: re.Match[str]) -> str:
    whole, fraction = (_spelled(part or "") for part in number.groups())
    value = whole.lstrip("零")
    return (whole if len(value) > _MAX_DIGITS else _by_value(value)) + (f"点{fraction}" if fraction else "")


def _spelled(digits: str) -> str:
    return "".join(_DIGITS[int(digit)] for digit in digits)


def _by_value(digits: str) -> str:
    """Follows the script, which writes no 零 at the start of a group of four.

    >>> [_by_value(_spelled(digits)) for digits in ("", "12", "1010", "2026", "10001")]
    ['零', '十二', '一千零一十', '二千零二十六', '一万一']
    """
    digits, text = digits.rjust(_MAX_DIGITS, "零"), ""
    for index, unit in enumerate(_GROUPS):
        group = digits[4 * index : 4 * index + 4]
        written = "".join(
            digit if digit == "零" else digit + place for digit, place in zip(group, _PLACES, strict=True)
        )
        if written := written.strip("零").replace("零零", "零"):
            text += written + unit
    return text[1:] if text.startswith("一十") else text or "零"
