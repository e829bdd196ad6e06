from django.contrib.auth.models import AnonymousUser
from django.http import HttpRequest
from django.utils.translation import gettext_lazy
from ninja.errors import AuthenticationError
from ninja.security import HttpBearer

from speechboard.accounts.models import User
from speechboard.accounts.tokens import user_of_token

NO_TOKEN = gettext_lazy('Send a valid token as "Authorization: Bearer TOKEN". Create one at /accounts/tokens/.')


class Token(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User:
        user = user_of_token(token)
        if user is None:
            raise AuthenticationError
        request.user = user
        return user


def visitor(request: HttpRequest) -> AnonymousUser:
    """Admits a request without a token. A browser's session does not count, so the API needs no CSRF protection."""
    if "Authorization" in request.headers:
        raise AuthenticationError
    request.user = AnonymousUser()
    return request.user


TOKEN = [Token()]
TOKEN_OR_VISITOR = [*TOKEN, visitor]
