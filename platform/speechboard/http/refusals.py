"""Refusals as JSON, for programs and for the pages' scripts."""

from django.http import JsonResponse

from speechboard.core.errors import Refused


def refusal_response(refusal: Refused) -> JsonResponse:
    return JsonResponse({"detail": str(refusal)}, status=refusal.status)


def retry_response(detail: str, seconds: int) -> JsonResponse:
    return JsonResponse({"detail": detail}, status=503, headers={"Retry-After": str(seconds)})
