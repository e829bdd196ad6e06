from speechboard.teams.models.inquiry import Inquiry
from speechboard.teams.models.mail import Mail
from speechboard.teams.models.team import (
    Acceptance,
    Allowance,
    Answer,
    Download,
    Membership,
    SystemDescription,
    Team,
    address_hash,
    new_alias,
    new_invitation,
)

__all__ = [
    "Acceptance",
    "Allowance",
    "Answer",
    "Download",
    "Inquiry",
    "Mail",
    "Membership",
    "SystemDescription",
    "Team",
    "address_hash",
    "new_alias",
    "new_invitation",
]
