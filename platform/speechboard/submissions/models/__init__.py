from speechboard.submissions.models.copies import FingerprintJob, Resemblance
from speechboard.submissions.models.links import SystemLinks
from speechboard.submissions.models.ratings import PackedClip, RatingImport, RatingPack
from speechboard.submissions.models.submission import (
    Arrival,
    Attachment,
    Certification,
    Choice,
    Declaration,
    Evaluation,
    Original,
    PartialUpload,
    PartJob,
    Progress,
    Submission,
    Void,
)
from speechboard.submissions.models.workers import ModelResult, UnfitWorker, WorkerSighting

__all__ = [
    "Arrival",
    "Attachment",
    "Certification",
    "Choice",
    "Declaration",
    "Evaluation",
    "FingerprintJob",
    "ModelResult",
    "Original",
    "PackedClip",
    "PartJob",
    "PartialUpload",
    "Progress",
    "RatingImport",
    "RatingPack",
    "Resemblance",
    "Submission",
    "SystemLinks",
    "UnfitWorker",
    "Void",
    "WorkerSighting",
]
