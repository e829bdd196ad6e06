import gc
import os
import sys
from importlib import import_module

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "speechboard.settings")
application = get_wsgi_application()
# The views are imported before gunicorn forks, so its processes share them, and a new one answers at once.
import_module("speechboard.urls")
gc.freeze()  # Otherwise the collector walks through all modules, for a tenth of a second, in the middle of requests.
# Each query gives up the GIL. At the usual 5 ms to get it back, a busy thread would stretch the others' row locks.
sys.setswitchinterval(0.0005)
