"""The keys of `challenge.yaml`. Apart from files and nesting, each is a model field of the same name."""

from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

FORMAT = 1


def _with_zone(moment: datetime) -> datetime:
    if not MINYEAR < moment.year < MAXYEAR:  # a change of zone would leave the calendar
        raise ValueError(f"the year {moment.year} is out of range; leave the key out for no limit")
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _with_time(value: object) -> object:
    if isinstance(value, str) and len(value.strip()) == len("2027-01-31"):
        value = date.fromisoformat(value.strip())
    if type(value) is date:
        raise ValueError(f"a day alone is ambiguous; add a time, as in {datetime.combine(value, time(23, 59, 59))}Z")
    return value


def _joined(value: object) -> object:
    return " ".join(map(str, value)) if isinstance(value, list) else value


Moment = Annotated[datetime, BeforeValidator(_with_time), AfterValidator(_with_zone)]


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class Named(Entry):
    slug: str
    title: str


class PageEntry(Named):
    file: str
    teams_only: bool = False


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
    feedback: Literal["full", "scores", "none"] = "full"
    counting: Literal["best", "latest"] = "best"
    reveal_at: Moment | None = None
    items_released: bool = False
    takes_late: bool = False
    overall_weight: float = 0

    reference: str | None = None
    options: dict[str, Any] = {}
    option_files: dict[str, str] = {}
    private_share: float | None = Field(None, gt=0, lt=1)
    private_groups: list[str] = []
    split_seed: str = Field("", max_length=64)


class TaskEntry(Named):
    kind: str
    ranking_metric: str = ""
    published: list[PublishedEntry] = []
    phases: list[PhaseEntry] = []


class TrackEntry(Named):
    tasks: list[TaskEntry] = []


class Manifest(Named):
    format: int = Field(1, ge=1, le=FORMAT)
    summary: str = ""
    is_draft: bool = Field(False, alias="draft")
    registration: Literal["open", "approval", "domain"] = "open"
    email_domains: Annotated[str, BeforeValidator(_joined)] = ""
    requires_affiliation: bool = False
    max_team_size: int | None = None
    anonymous: bool = False
    requires_description: bool = False
    overall: Literal["", "mean_rank", "weighted_mean"] = ""
    terms_file: str | None = Field(None, alias="terms")
    pages: list[PageEntry] = []
    tracks: list[TrackEntry] = []
