"""The operator's privacy notice and imprint, and the links to them."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from speechboard.legal.models import LegalPage


def legal_page(request: HttpRequest, kind: str) -> HttpResponse:
    return render(request, "legal/page.html", {"legal_page": get_object_or_404(LegalPage, kind=kind)})


def links(request: HttpRequest) -> dict[str, QuerySet[LegalPage]]:
    """A context processor. The query is lazy, so a cached footer runs none.

    The pages of errors 500 and 503 are rendered without a request, and so do not need the database.
    """
    return {"legal_pages": LegalPage.objects.only("kind")}


urlpatterns = [path(f"{kind}/", legal_page, {"kind": kind}, name=kind) for kind in LegalPage.Kind.values]
