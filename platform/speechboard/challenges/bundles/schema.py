"""The keys of `challenge.yaml`. Apart from files and nesting, each is a model field of the same name."""

from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time
from typing import Annotated, Any, Literal

from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo

from speechboard.core.zones import zone_named, zone_names
from speechboard_scoring.messages import joined, languages, translated
from speechboard_scoring.statistics.categories import RankingRule
from speechboard_scoring.statistics.ratings import Scale

FORMAT = 3


def _with_zone(moment: datetime, info: ValidationInfo) -> datetime:
    """A time without an offset is in the challenge's zone, as it will be after the import."""
    if not MINYEAR < moment.year < MAXYEAR:  # A change of zone would leave the calendar.
        raise ValueError(_("the year {year} is out of range; leave the key out for no limit").format(year=moment.year))
    if moment.tzinfo is None:
        name = (info.context or {}).get("time_zone")
        moment = moment.replace(tzinfo=zone_named(name) if name in zone_names() else UTC)
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise ValueError(_("the clocks change then, so this time comes twice or never; add its offset"))
    return moment.astimezone(UTC)


def _known_zone(name: str) -> str:
    if name not in zone_names():
        problem = _('"{name}" is no time zone that can be chosen; write UTC, AoE, or a name such as Asia/Tokyo')
        raise ValueError(problem.format(name=name))
    return name


def _known_language(code: str) -> str:
    if code not in languages():
        problem = _('the site has no language "{code}"; write one of: {known}')
        raise ValueError(problem.format(code=code, known=translated(joined(languages()))))
    return code


def _lines(value: object) -> object:
    is_list_of_lines = isinstance(value, list) and all(isinstance(each, str) and "\n" not in each for each in value)
    if not is_list_of_lines:
        raise ValueError(_("write a list of short texts, as in [constrained, open]"))
    return "\n".join(value)  # type: ignore[arg-type]


def _with_time(value: object) -> object:
    if isinstance(value, str) and len(value.strip()) == len("2027-01-31"):
        value = date.fromisoformat(value.strip())
    if type(value) is date:
        problem = _("a day alone is ambiguous; add a time, as in {example}")
        raise ValueError(problem.format(example=f"{datetime.combine(value, time(23, 59, 59))}Z"))
    return value


def _joined(value: object) -> object:
    return " ".join(map(str, value)) if isinstance(value, list) else value


Moment = Annotated[datetime, BeforeValidator(_with_time), AfterValidator(_with_zone)]
Overall = Literal["", "mean_rank", "weighted_mean"]
Language = Annotated[str, AfterValidator(_known_language)]
# These two are checked as models, and kept as the plain data that a task stores.
Rule = Annotated[RankingRule | None, AfterValidator(lambda rule: rule.stored() if rule else {})]
Scales = Annotated[list[Scale], AfterValidator(lambda scales: [scale.stored() for scale in scales])]
Choices = Annotated[str, BeforeValidator(_lines)]


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class TitleTexts(Entry):
    """Holds an entry's texts in another language. The keys of each such class are named as those of its entry."""

    title: str | None = None


class ChallengeTexts(TitleTexts):
    summary: str | None = None
    terms: str | None = None


class PageTexts(TitleTexts):
    file: str | None = None


class QuestionTexts(TitleTexts):
    help: str | None = None
    choices: Choices | None = None


class AnnouncementTexts(TitleTexts):
    body: str | None = None


class FaqTexts(Entry):
    question: str | None = None
    answer: str | None = None


class DataFileTexts(Entry):
    description: str | None = None


class Named(Entry):
    slug: str
    title: str


class PageEntry(Named):
    file: str
    teams_only: bool = False
    translations: dict[Language, PageTexts | None] | None = {}


class AnnouncementEntry(Entry):
    title: str
    body: str
    translations: dict[Language, AnnouncementTexts | None] | None = {}


class FaqItem(Entry):
    question: str
    answer: str
    teams_only: bool = False
    translations: dict[Language, FaqTexts | None] | None = {}


class QuestionEntry(Named):
    help: str = ""
    asked_of: Literal["team", "member", "submission"] = "team"
    kind: Literal["text", "choice", "checkbox", "file"] = "text"
    choices: Choices = ""
    required: bool = False
    is_public: bool = Field(False, alias="public")
    is_retired: bool = Field(False, alias="retired")
    translations: dict[Language, QuestionTexts | None] | None = {}


class DataFileEntry(Entry):
    name: str
    file: str | None = None
    description: str = ""
    audience: Literal["nobody", "track", "teams", "everyone"] = "nobody"
    track_slug: str | None = Field(None, alias="track")
    released_at: Moment | None = None
    translations: dict[Language, DataFileTexts | None] | None = {}


class PublishedEntry(Entry):
    system: str
    metrics: dict[str, float] = {}
    slices: dict[str, dict[str, float]] = {}
    source: str
    url: str = ""


class PhaseEntry(Named):
    opens_at: Moment | None = None
    closes_at: Moment | None = None
    daily_quota: int | None = None
    total_quota: int | None = None
    feedback: Literal["full", "scores", "none"] = "none"
    counting: Literal["best", "latest"] = "best"
    reveal_at: Moment | None = None
    items_released: bool = False
    takes_late: bool = False
    is_benchmark: bool = Field(False, alias="benchmark")
    participants_only: bool = False
    waits_for_ratings: bool = False
    overall_weight: float = 0
    translations: dict[Language, TitleTexts | None] | None = {}

    reference: str | None = None
    program: str | None = None
    example: str | None = None
    options: dict[str, Any] = {}
    option_files: dict[str, str] = {}
    private_share: float | None = Field(None, gt=0, lt=1)
    private_groups: list[str] = []
    split_seed: str = Field("", max_length=64)


class TaskEntry(Named):
    kind: str
    ranking_metric: str = ""
    ranking: Rule = Field(None, validate_default=True)
    scales: Scales = []
    description_due_at: Moment | None = None
    translations: dict[Language, TitleTexts | None] | None = {}
    published: list[PublishedEntry] = []
    phases: list[PhaseEntry] = []


class TrackEntry(Named):
    overall: Overall = ""
    translations: dict[Language, TitleTexts | None] | None = {}
    tasks: list[TaskEntry] = []


class Manifest(Named):
    format: int = Field(FORMAT, ge=1, le=FORMAT)
    summary: str = ""
    contact_email: str = ""
    citation: str = ""
    is_draft: bool = Field(True, alias="draft")
    time_zone: Annotated[str, AfterValidator(_known_zone)] = "UTC"
    registration: Literal["open", "approval", "domain"] = "open"
    registration_opens_at: Moment | None = None
    registration_closes_at: Moment | None = None
    registration_closed: bool = False
    email_domains: Annotated[str, BeforeValidator(_joined)] = ""
    requires_affiliation: bool = False
    max_team_size: int | None = None
    anonymous: bool = False
    requires_description: bool = False
    overall: Overall = ""
    erase_at: Moment | None = None
    terms_file: str | None = Field(None, alias="terms")
    translations: dict[Language, ChallengeTexts | None] | None = {}
    pages: list[PageEntry] = []
    announcements: list[AnnouncementEntry] = []
    faq: list[FaqItem] = []
    images: list[str] = []
    questions: list[QuestionEntry] = []
    files: list[DataFileEntry] = []
    tracks: list[TrackEntry] = []


def stated_translations(entry: Any, key: str) -> dict[str, str]:
    """Returns one key's text by language. It is empty where `null`, at any level, removes the translation."""
    if entry.translations is None:
        return dict.fromkeys(languages(), "")
    return {
        language: getattr(texts, key, None) or ""
        for language, texts in entry.translations.items()
        if texts is None or key in texts.model_fields_set
    }
