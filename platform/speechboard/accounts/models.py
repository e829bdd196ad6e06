from typing import Any, ClassVar

from django.conf import settings
from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import AnonymousUser, PermissionsMixin
from django.core.exceptions import ValidationError
from django.db import connection, models
from django.utils import timezone
from django.utils.translation import gettext_lazy, pgettext_lazy

from speechboard.core.languages import is_offered

ONLY_ADMINISTRATOR = gettext_lazy("This is the site's only administrator. Name another one first.")


class UserManager(BaseUserManager["User"]):
    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=email.lower(), **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(email, password, is_staff=True, is_superuser=True, **fields)


class User(AbstractBaseUser, PermissionsMixin):
    email = models.EmailField(gettext_lazy("e-mail address"), unique=True)
    name = models.CharField(pgettext_lazy("person", "name"), max_length=100, blank=True)
    is_active = models.BooleanField(gettext_lazy("may sign in"), default=True)
    is_staff = models.BooleanField(gettext_lazy("may create challenges"), default=False)
    language = models.CharField(max_length=20, default="", editable=False)  # It is empty until they pick one.
    browser_language = models.CharField(max_length=20, default="", editable=False)  # Each sign-in sets it.
    date_joined = models.DateTimeField(gettext_lazy("date joined"), default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    class Meta:
        verbose_name = gettext_lazy("user")
        verbose_name_plural = gettext_lazy("users")

    def __str__(self) -> str:
        return self.email

    def clean(self) -> None:
        if not (self.is_superuser and self.is_active) and self.is_only_administrator():
            raise ValidationError(ONLY_ADMINISTRATOR)

    def is_only_administrator(self) -> bool:
        """Goes by the stored row. A site without one could be claimed by whoever has its first link."""
        administrators = User.objects.filter(is_superuser=True, is_active=True)
        if connection.in_atomic_block:  # Without a lock, two could each give up their rights at once.
            administrators = administrators.select_for_update(no_key=True)
        return list(administrators.order_by("pk").values_list("pk", flat=True)) == [self.pk]

    @property
    def mail_language(self) -> str:
        return next(filter(is_offered, [self.language, self.browser_language]), settings.LANGUAGE_CODE)

    @property
    def may_create_challenges(self) -> bool:
        return self.is_staff or self.is_superuser

    @property
    def is_organizer(self) -> bool:
        """Returns whether they organize any challenge, or may create one."""
        return self.is_superuser or self.is_staff or bool(self.organized_ids())

    def organized_ids(self) -> set[int]:
        """Returns the challenges that list them as an organizer. Every signed-in page asks, so this spares the ORM."""
        with connection.cursor() as cursor:
            cursor.execute("SELECT challenge_id FROM challenges_challenge_organizers WHERE user_id = %s", [self.pk])
            return {challenge_id for (challenge_id,) in cursor.fetchall()}


Viewer = User | AnonymousUser


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]
        verbose_name = gettext_lazy("api token")
        verbose_name_plural = gettext_lazy("api tokens")

    def __str__(self) -> str:
        return self.name


class Tally(models.Model):
    """How often something was tried in a period, for a rate limit."""

    key = models.CharField(max_length=200, primary_key=True)
    count = models.IntegerField(default=0)
    ends_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.key
