from datetime import UTC

from allauth.account import views as allauth_views
from allauth.account.models import EmailAddress
from django import forms
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import include, path
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from speechboard.accounts.addresses import why_not_primary
from speechboard.accounts.first_admin import claim_site, is_claim_key
from speechboard.accounts.forms import NameForm
from speechboard.accounts.models import User
from speechboard.accounts.throttle import throttle, throttle_form
from speechboard.accounts.tokens import create_token
from speechboard.core.errors import Refused
from speechboard.http.downloads import written_attachment
from speechboard.results.exports.personal_data import write_personal_data
from speechboard.teams.accounts import delete_account
from speechboard.web import legal, oidc
from speechboard.web.requests import SignedInRequest, showing_refusal


class TokenForm(forms.Form):
    name = forms.CharField(
        label=gettext_lazy("Token name"),
        max_length=60,
        help_text=gettext_lazy("Where you will use it, such as lab cluster."),
    )


class PasswordForm(forms.Form):
    password = forms.CharField(
        label=gettext_lazy("Password"), strip=False, widget=forms.PasswordInput({"autocomplete": "current-password"})
    )

    def require_owner(self, user: User) -> None:
        if not user.check_password(self.cleaned_data["password"]):
            raise Refused(_("That is not your password."))


class AddressForm(forms.Form):
    """Someone without a password shows with this that they mean it."""

    email = forms.EmailField(label=gettext_lazy("Type your address to confirm"))

    def require_owner(self, user: User) -> None:
        if self.cleaned_data["email"].lower() != user.email:
            raise Refused(_("That is not this account's address."))


def sign_up(request: HttpRequest) -> HttpResponse:
    return _over_limit(request, "sign-up") or allauth_views.signup(request)


def reset_password(request: HttpRequest) -> HttpResponse:
    return _over_limit(request, "reset") or allauth_views.password_reset(request)


def _over_limit(request: HttpRequest, form: str) -> HttpResponse | None:
    """These forms send mail to whatever address is typed."""
    try:
        if request.method == "POST":
            throttle_form(request, form)
    except Refused as refusal:
        return render(request, "429.html", {"refusal": refusal}, status=refusal.status)
    return None


@login_required
def profile(request: SignedInRequest) -> HttpResponse:
    form = NameForm(request.POST or None, initial={"name": request.user.name})
    if form.is_valid():
        form.set_name(request.user)
        messages.success(request, _("Your name is saved."))
        return redirect("profile")
    return render(request, "account/profile.html", {"form": form})


@login_required
def addresses(request: SignedInRequest) -> HttpResponse:
    """allauth's page by itself would make any address primary."""
    chosen = EmailAddress.objects.filter(user=request.user, email=request.POST.get("email", "").lower()).first()
    if chosen and "action_primary" in request.POST and (refusal := why_not_primary(chosen)):
        messages.error(request, refusal)
        return redirect("account_email")
    return allauth_views.email(request)


@login_required
@never_cache
def tokens(request: SignedInRequest) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), None
    if form.is_valid():
        with showing_refusal(form):
            throttle(f"new-token/{request.user.pk}", 10, 10, _("Too many new tokens."))
            if request.user.tokens.filter(name=form.cleaned_data["name"]).exists():  # A reload sends the form again.
                raise Refused(
                    _("You have a token of this name. It is shown only once: revoke it, or pick another name.")
                )
            secret, form = create_token(request.user, form.cleaned_data["name"]), TokenForm()
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.all(), "utc": UTC}
    return render(request, "account/tokens.html", context)


@login_required
@require_POST
def revoke_token(request: SignedInRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(request.user.tokens, pk=token_id)
    token.delete()
    messages.success(request, _('The token "{token}" no longer works.').format(token=token))
    return redirect("tokens")


@login_required
def delete(request: SignedInRequest) -> HttpResponse:
    data = request.POST or None
    form: PasswordForm | AddressForm = PasswordForm(data) if request.user.has_usable_password() else AddressForm(data)
    if form.is_valid():
        with showing_refusal(form):
            throttle(f"delete/{request.user.pk}", 5, 10, _("Too many tries."))
            form.require_owner(request.user)
            delete_account(request.user)
            logout(request)
            messages.success(request, _("Your account is deleted."))
            return redirect("home")
    present = request.user.memberships.filter(left_at=None)
    left_empty = [each.team for each in present if each.is_last and each.team.takes_part]
    return render(request, "account/delete.html", {"form": form, "left_empty": left_empty})


@login_required
@never_cache
def own_data(request: SignedInRequest) -> HttpResponse | FileResponse:
    if request.method == "POST":
        return written_attachment(lambda target: write_personal_data(request.user, target), "my-data.zip")
    return render(request, "account/data.html")


@login_required(login_url="account_signup")
def claim(request: SignedInRequest, key: str) -> HttpResponse:
    if not is_claim_key(key):
        raise Http404
    if request.method == "POST":
        claim_site(request.user, key)
        return redirect("admin:index")
    return render(request, "account/claim.html")


urlpatterns = [
    path("accounts/tokens/", tokens, name="tokens"),
    path("accounts/tokens/<int:token_id>/revoke", revoke_token, name="revoke_token"),
    path("accounts/profile/", profile, name="profile"),
    path("accounts/data/", own_data, name="own_data"),
    # These three stand in front of allauth's.
    path("accounts/signup/", sign_up, name="account_signup"),
    path("accounts/password/reset/", reset_password, name="account_reset_password"),
    path("accounts/email/", addresses, name="account_email"),
    path("accounts/delete/", delete, name="delete_account"),
    path("accounts/claim/<slug:key>/", claim, name="claim"),
    path("accounts/", include("allauth.account.urls")),
    *oidc.urlpatterns,
    *legal.urlpatterns,
]
