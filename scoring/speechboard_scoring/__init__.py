"""Checks and scores submissions to speech benchmarks. Needs no database, server or Django."""

from speechboard_scoring.evaluation import InvalidReference, Result, evaluate
from speechboard_scoring.hooks import Hooks, ModelUnavailable
from speechboard_scoring.messages.findings import Finding
from speechboard_scoring.options import UsageError
from speechboard_scoring.task import task_names

__all__ = ["Finding", "Hooks", "InvalidReference", "ModelUnavailable", "Result", "UsageError", "evaluate", "task_names"]
