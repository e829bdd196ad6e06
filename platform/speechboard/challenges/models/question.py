from typing import Any

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext, pgettext, pgettext_lazy
from django.utils.translation import gettext_lazy as _

from speechboard.challenges.models.challenge import Challenge
from speechboard.core.languages import Translatable, translation_key

MAX_CHOICES = 300
CHOICE_LENGTH = 100


class Question(Translatable):
    """A question is asked at registration, or with each submission. An answer to the second kind is a declaration."""

    class AskedOf(models.TextChoices):
        TEAM = "team", _("Each team, at registration")
        MEMBER = "member", _("Each member, at registration (personal)")
        SUBMISSION = "submission", _("Each submission (a declaration)")

    class Kind(models.TextChoices):
        TEXT = "text", pgettext_lazy("kind of question", "Text")
        CHOICE = "choice", pgettext_lazy("kind of question", "Choice")
        CHECKBOX = "checkbox", pgettext_lazy("kind of question", "Checkbox")
        FILE = "file", pgettext_lazy("kind of question", "File")

    challenge = models.ForeignKey(Challenge, models.CASCADE, verbose_name=_("challenge"), related_name="questions")
    title = models.CharField(pgettext_lazy("form", "question"), max_length=200)
    slug = models.SlugField(_("slug"), help_text=_("Its name in exports, in the API and on the command line."))
    help = models.TextField(
        pgettext_lazy("question", "help"),
        max_length=2000,
        blank=True,
        help_text=_("Markdown, shown under the question."),
    )
    asked_of = models.CharField(
        _("asked of"),
        max_length=10,
        choices=AskedOf,
        default=AskedOf.TEAM,
        help_text=_("A member's answer is hidden from teammates, and is deleted with the account."),
    )
    kind = models.CharField(_("kind"), max_length=10, choices=Kind, default=Kind.TEXT)
    choices = models.TextField(_("choices"), blank=True, help_text=_("For a choice: one on a line."))
    required = models.BooleanField(
        pgettext_lazy("question", "required"), default=False, help_text=_("A required checkbox must be ticked.")
    )
    is_public = models.BooleanField(
        pgettext_lazy("question", "public"),
        default=False,
        help_text=_("For a declaration: it becomes a column and a filter on the boards."),
    )
    is_retired = models.BooleanField(_("no longer asked"), default=False, help_text=_("Its answers stay."))
    position = models.PositiveSmallIntegerField(pgettext_lazy("order", "position"), default=0)

    # Answers were given to these words, in any language. Choices and translations may only be added.
    FIXED_BY_ANSWERS = ("title", "slug", "help", "asked_of", "kind")

    TRANSLATED = ("title", "help", "choices")

    class Meta:
        ordering = ["challenge_id", "position", "id"]
        unique_together = [("challenge", "slug")]
        verbose_name = pgettext_lazy("form", "question")
        verbose_name_plural = pgettext_lazy("form", "questions")

    def __str__(self) -> str:
        return self.local.title

    @property
    def choice_list(self) -> list[str]:
        return choices_in(self.choices)

    @property
    def reply_labels(self) -> dict[str, str]:
        """The keys are the stored values. Free text and the names of files have no labels."""
        if self.kind == Question.Kind.CHECKBOX:
            return {"yes": pgettext("of a tick", "yes"), "no": pgettext("of a tick", "no")}
        return self.choice_labels

    def reply_label(self, value: str) -> str:
        """Returns a choice or a tick in the reader's language. What a person wrote stays as it is."""
        return self.reply_labels.get(value, value)

    @property
    def choice_labels(self) -> dict[str, str]:
        """The keys are the stored values, which are the same in every language."""
        return {value: value for value in self.choice_list} | self._labels(self.local.choices)

    def _labels(self, text: str) -> dict[str, str]:
        return dict(zip(self.choice_list, choices_in(text), strict=False))

    @property
    def has_answers(self) -> bool:
        return self.pk is not None and (self.answers.exists() or self.declarations.exists())

    def clean(self) -> None:
        choices = self.choice_list
        if self.kind == self.Kind.CHOICE and len(choices) < 2:
            raise ValidationError({"choices": gettext("Give at least two choices, one on a line.")})
        if self.kind != self.Kind.CHOICE and choices:
            raise ValidationError({"choices": gettext("Only a question of the kind “choice” has choices.")})
        _check_size("choices", choices)
        if self.is_public and (self.asked_of != self.AskedOf.SUBMISSION or self.kind == self.Kind.FILE):
            raise ValidationError({"is_public": gettext("Only a declaration can be public, and not if it is a file.")})
        stored = Question.objects.filter(pk=self.pk).first()
        for language in self.translations_of("choices") if choices else ():
            self._check_translated_choices(language, stored)
        if stored and self.has_answers:
            self._check_change_from(stored)

    def _check_translated_choices(self, language: str, stored: "Question | None") -> None:
        """A line stands for the choice in the same place, so a list that is out of step would mislabel answers."""
        key, text = translation_key(language, "choices"), self.translation(language, "choices")
        labels = choices_in(text)
        _check_size(key, labels)
        if len(labels) != len(self.choice_list):
            problem = gettext("Give one translation for each of the {count} choices, in their order and all different.")
            raise ValidationError({key: problem.format(count=len(self.choice_list))})
        if any(label != value and label in self.choice_list for value, label in self._labels(text).items()):
            raise ValidationError({key: gettext("A choice cannot be translated by the words of another one.")})
        if stored and labels == choices_in(stored.translation(language, "choices")):
            before = stored._labels(text)
            if any(before.get(value, label) != label for value, label in self._labels(text).items()):
                raise ValidationError(
                    {key: gettext("The choices have moved. Put their translations in the same order.")}
                )

    def _check_change_from(self, stored: "Question") -> None:
        changed = [
            name for name in self.FIXED_BY_ANSWERS if getattr(self, name).split() != getattr(stored, name).split()
        ]
        if not set(stored.choice_list) <= set(self.choice_list):
            changed.append("choices")
        for name in self.TRANSLATED:
            for language, old in stored.translations_of(name).items():
                new = self.translation(language, name)
                if name == "choices":
                    is_kept = stored._labels(old).items() <= self._labels(new).items()
                else:
                    is_kept = old.split() == new.split()
                if not is_kept:
                    changed.append(translation_key(language, name))
        if changed:
            problem = gettext(
                "This question has answers, so its meaning cannot change. "
                "Mark it as no longer asked, and add a new one. Choices can be added."
            )
            raise ValidationError(dict.fromkeys(changed, problem))


def _check_size(key: str, choices: list[str]) -> None:
    if len(choices) > MAX_CHOICES or any(len(choice) > CHOICE_LENGTH for choice in choices):
        problem = gettext("Give up to {count}, of up to {length} characters each.")
        raise ValidationError({key: problem.format(count=MAX_CHOICES, length=CHOICE_LENGTH)})


def choices_in(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (" ".join(line.split()) for line in text.splitlines()))))


class Reply(models.Model):
    """Answers and declarations share these fields. A checkbox has the value yes or no, and a file has its name."""

    question: Any  # Each subclass has its own foreign key.
    value = models.TextField()
    file_key = models.CharField(max_length=100, editable=False)

    class Meta:
        abstract = True

    @property
    def shown_value(self) -> str:
        return self.question.reply_label(self.value)
