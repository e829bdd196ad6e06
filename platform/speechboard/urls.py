from django.contrib import admin
from django.urls import path

from speechboard.api import tus
from speechboard.api.root import api
from speechboard.web import (
    accounts,
    agreement,
    analyses,
    boards,
    challenges,
    client,
    comparisons,
    exports,
    files,
    health,
    languages,
    outages,
    registration,
    reports,
    submissions,
    teams,
    uploads,
)

handler500 = outages.server_error

urlpatterns = [
    path("", challenges.home, name="home"),
    path("livez", health.livez, name="livez"),
    path("healthz", health.healthz, name="healthz"),
    # Routes are tried in order, and these are asked for most.
    path("phases/<int:phase_id>/", boards.board, name="board"),
    path("api/v1/uploads", tus.uploads, name="tus_uploads"),
    path("api/v1/uploads/<uuid:upload_id>", tus.upload, name="tus_upload"),
    path("api/v1/", api.urls),
    path("language", languages.choose, name="choose_language"),
    path(f"client/{client.WHEEL_NAME}", client.wheel, name="client_wheel"),
    path("challenges/<slug:slug>/", challenges.challenge, name="challenge"),
    path("challenges/<slug:slug>/pages/<slug:page_slug>/", challenges.page, name="page"),
    path("challenges/<slug:slug>/results/", boards.overview, name="overview"),
    path("challenges/<slug:slug>/team/", teams.team, name="team"),
    path("challenges/<slug:slug>/team/manage", teams.manage_team, name="manage_team"),
    path("teams/<int:team_id>/descriptions/<int:task_id>.pdf", teams.description, name="description"),
    path("teams/<int:team_id>/answers/<int:answer_id>", teams.answer_file, name="answer_file"),
    path("join/<slug:invitation>/", registration.join, name="join"),
    path("phases/<int:phase_id>/compare/", comparisons.comparison, name="comparison"),
    path("phases/<int:phase_id>/example", uploads.example, name="example"),
    path("phases/<int:phase_id>/submit/", uploads.upload, name="upload"),
    path("phases/<int:phase_id>/attach", uploads.attach_file, name="attach"),
    path("submissions/<int:submission_id>/", submissions.submission, name="submission"),
    path("submissions/<int:submission_id>/file", submissions.submission_file, name="submission_file"),
    path("submissions/<int:submission_id>/detailed-results", submissions.detailed_results, name="detailed_results"),
    path("submissions/<int:submission_id>/cancel", submissions.cancel_submission, name="cancel_submission"),
    path("submissions/<int:submission_id>/score", submissions.score_submission, name="score_submission"),
    path("submissions/<int:submission_id>/choose", submissions.choose_submission, name="choose_submission"),
    path("submissions/<int:submission_id>/describe", submissions.describe_submission, name="describe_submission"),
    path("submissions/<int:submission_id>/declare", submissions.declare, name="declare"),
    path("submissions/<int:submission_id>/declared/<slug:question>", submissions.declared_file, name="declared_file"),
    *reports.urlpatterns,
    *exports.urlpatterns,
    *analyses.urlpatterns,
    *agreement.urlpatterns,
    *files.urlpatterns,
    *accounts.urlpatterns,
    path("admin/", admin.site.urls),
]
