"""What the log says of a request for a host that is not the site's."""

import logging

from django.conf import settings


class NameTheSetting(logging.Filter):
    """Django's own line has a traceback, and advises ALLOWED_HOSTS, which an operator cannot set."""

    def filter(self, record: logging.LogRecord) -> bool:
        record.msg = "Refused a request for %r, as the site's address is %s. If that is wrong, set SPEECHBOARD_URL."
        record.args = (vars(record)["request"].META.get("HTTP_HOST", ""), settings.SITE_URL)
        record.exc_info = None
        return True
