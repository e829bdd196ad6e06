import time

from django.core.cache import cache

from speechboard.core.errors import OverLimit


def throttle(key: str, limit: int, minutes: int, what: str) -> None:
    """Count one more in the current window, in the cache that all processes share."""
    key = f"{key}/{int(time.time() // (60 * minutes))}"
    count = cache.get(key, 0)
    if count >= limit:
        raise OverLimit(f"Too many {what}. Try again in {minutes} minutes.")
    cache.set(key, count + 1, 60 * minutes)
