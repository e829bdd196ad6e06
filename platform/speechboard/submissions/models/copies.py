"""What the search for copies keeps. All of it can be computed again from the stored statistics."""

from django.db import models

from speechboard.challenges.models import Setup
from speechboard.core.jobs import Job
from speechboard.submissions.models.submission import Evaluation


class FingerprintJob(Job):
    """Takes the fingerprint of a scored evaluation, or else of the setup's example."""

    setup = models.ForeignKey(Setup, models.CASCADE, related_name="fingerprints")
    evaluation = models.OneToOneField(Evaluation, models.CASCADE, null=True, related_name="fingerprint")
    example_sha256 = models.CharField(max_length=64, default="")
    digest = models.CharField(max_length=64, default="")
    # These few kilobytes are not a stored file, since each comparison reads those of all submissions.
    errors = models.TextField(default="", help_text="Hashes of 64 bits, in Base64.")
    can_coincide = models.BooleanField(default=True)
    is_blank = models.BooleanField(default=False)
    compared_among = models.PositiveIntegerField(null=True, help_text="How many teams there were at the time.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["setup"], condition=models.Q(evaluation=None), name="one_example_a_setup")
        ]
        # This serves the sweeper, which asks every few seconds what is still to be compared.
        indexes = [models.Index(fields=["compared_among", "status"])]

    def __str__(self) -> str:
        return f"Fingerprint of {f'evaluation {self.evaluation_id}' if self.evaluation_id else 'an example'}"


class Resemblance(models.Model):
    """An evaluation with the closest one that another team sent before it. Only organizers may learn of it."""

    later = models.OneToOneField(Evaluation, models.CASCADE, related_name="+")
    earlier = models.ForeignKey(Evaluation, models.CASCADE, related_name="+")
    verdict = models.CharField(max_length=10)
    equal_errors = models.PositiveIntegerField()
    earlier_errors = models.PositiveIntegerField()
    later_errors = models.PositiveIntegerField()
    is_sample = models.BooleanField()
    usual_share = models.FloatField(null=True)

    def __str__(self) -> str:
        return f"Evaluation {self.later_id} resembles {self.earlier_id}"
