from typing import Any, ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import AnonymousUser, PermissionsMixin
from django.core.exceptions import ValidationError
from django.db import connection, models
from django.utils import timezone

ONLY_ADMINISTRATOR = "This is the site's only administrator. Name another one first."


class UserManager(BaseUserManager["User"]):
    def create_user(self, email: str, password: str | None = None, **fields: Any) -> "User":
        user = self.model(email=email.lower(), **fields)
        user.set_password(password)
        user.save()
        return user

    def create_superuser(self, email: str, password: str | None = None, **fields: Any) -> "User":
        return self.create_user(email, password, is_staff=True, is_superuser=True, **fields)


class User(AbstractBaseUser, PermissionsMixin):
    email = models.EmailField("e-mail address", unique=True)
    name = models.CharField(max_length=100, blank=True)
    is_active = models.BooleanField("may sign in", default=True)
    is_staff = models.BooleanField("may create challenges", default=False)
    date_joined = models.DateTimeField(default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    def __str__(self) -> str:
        return self.email

    def clean(self) -> None:
        if not (self.is_superuser and self.is_active) and self.is_only_administrator():
            raise ValidationError(ONLY_ADMINISTRATOR)

    def is_only_administrator(self) -> bool:
        """As the database has it. A site without one could be claimed by whoever has its first link."""
        administrators = User.objects.filter(is_superuser=True, is_active=True)
        if connection.in_atomic_block:  # or two could each give up their rights, counting on the other
            administrators = administrators.select_for_update(no_key=True)
        return list(administrators.order_by("pk").values_list("pk", flat=True)) == [self.pk]

    @property
    def is_organizer(self) -> bool:
        """Of any challenge, present or to come."""
        return self.is_superuser or self.is_staff or self.organized_challenges.exists()


Viewer = User | AnonymousUser


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=60)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name
