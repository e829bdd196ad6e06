from typing import Any

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount, SocialApp, SocialToken
from django.contrib import admin
from django.contrib.auth.models import Group
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from speechboard.accounts.models import User
from speechboard.teams.accounts import delete_account
from speechboard.web.admin.merging import MergingForm
from speechboard.web.requests import showing_refusal

# Rights come from organizing a challenge, not from groups.
admin.site.unregister([Group, EmailAddress])
# The environment sets the provider, and people connect it themselves.
admin.site.unregister([SocialAccount, SocialApp, SocialToken])


@admin.register(User)
class UserAdmin(admin.ModelAdmin):
    """Django's own permissions, which nobody is given, leave this to superusers."""

    form = MergingForm
    actions = None  # An account is deleted singly, so that a refusal can be explained.
    list_display = ["email", "name", "is_staff", "is_superuser", "date_joined"]
    search_fields = ["email", "name"]
    fields = ["email", "name", "is_active", "is_staff", "is_superuser", "date_joined", "last_login"]
    readonly_fields = ["email", "date_joined", "last_login"]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def delete_model(self, request: HttpRequest, obj: User) -> None:
        delete_account(obj)

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        with showing_refusal(request):
            return super().delete_view(request, object_id, extra_context)
        return redirect("admin:accounts_user_change", object_id)
