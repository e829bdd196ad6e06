"""The forms of a team's own page."""

from typing import Any

from django import forms
from django.utils.translation import gettext as _

from speechboard.teams.answers import open_questions, own_answers
from speechboard.teams.models import Membership, Team
from speechboard.teams.tracks import tracks_of
from speechboard.web.conflicts import EditingForm
from speechboard.web.questions import QuestionsForm
from speechboard.web.registration import NamesForm, TracksField


class RenameForm(EditingForm, NamesForm):
    def __init__(self, team: Team, data: Any = None) -> None:
        super().__init__(data, initial={"name": team.name, "affiliation": team.affiliation})
        affiliation = self.fields["affiliation"]
        affiliation.required = team.challenge.requires_affiliation and bool(team.affiliation)
        affiliation.error_messages["required"] = _("This challenge asks for each team's affiliation.")


class TracksForm(EditingForm, forms.Form):
    def __init__(self, team: Team, data: Any = None) -> None:
        super().__init__(data)
        self.fields["tracks"] = TracksField(
            team.challenge.tracks.all(), label=_("Tracks"), initial=list(tracks_of(team)), show_hidden_initial=True
        )


class AnswersForm(EditingForm, QuestionsForm):
    def __init__(self, member: Membership, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files)
        self.ask(open_questions(member), {each.question.slug: each.value for each in own_answers(member)})
