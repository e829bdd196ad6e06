"""Naming exactly the weights and the precision that each model of a setup has on this machine."""

from collections.abc import Callable
from functools import partial

from speechboard_scoring.inference import listening
from speechboard_scoring.inference.isolated import beats, comet
from speechboard_scoring.inference.local import aligner, events, runtime
from speechboard_scoring.inference.served import connection
from speechboard_scoring.tasks.s2st.options import S2stOptions


def model_pins(options: S2stOptions) -> dict[str, Callable[[], str]]:
    return {role: partial(_pin, role, options) for role in options.models} | listening.model_pins(options)


def _pin(role: str, options: S2stOptions) -> str:
    name = options.models[role]
    match role:
        case "aligner":
            return runtime.pin(aligner.ROLE, name)
        case "captioner" | "llm":
            return connection.pin(role, name)
        case "events":
            return beats.child.pin(name) if options.events_backend == "beats" else runtime.pin(events.ROLE, name)
        case _:
            return comet.child.pin(name)
