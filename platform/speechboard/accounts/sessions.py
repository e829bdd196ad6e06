"""Django's sessions in the database. Every signed-in request reads one, so its query is not built each time."""

from typing import Any

from django.contrib.sessions.backends import db
from django.db import connection
from django.utils import timezone


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        now = connection.ops.adapt_datetimefield_value(timezone.now())
        with connection.cursor() as cursor:
            query = "SELECT session_data FROM django_session WHERE session_key = %s AND expire_date > %s"
            cursor.execute(query, [self.session_key, now])
            found = cursor.fetchone()
        # Django then looks for itself, and forgets a key that has expired.
        return self.decode(found[0]) if found else super().load()
