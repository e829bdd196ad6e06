"""Settings. The defaults suit one machine; docs/settings.md lists the variables that change them."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.conf.locale import LANG_INFO
from django.core.exceptions import ImproperlyConfigured

from speechboard.config import data_folder
from speechboard.config.environment import read_environment, read_oidc
from speechboard.config.resources import RESOURCES, task_template_folders
from speechboard_scoring.messages import ENGLISH, languages

env = read_environment()
DATA_DIR = data_folder.open_data_folder()

DEBUG = False
SECRET_KEY = os.environ.get("SPEECHBOARD_SECRET_KEY") or data_folder.secret_key(DATA_DIR)

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
SITE_URL = env.url
site = urlsplit(SITE_URL)
if SITE_URL:
    ALLOWED_HOSTS.append(site.hostname or "")
    CSRF_TRUSTED_ORIGINS = [SITE_URL]
    if site.scheme == "https":
        SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
        SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
        SECURE_REDIRECT_EXEMPT = ["^healthz$", "^livez$"]
        SECURE_HSTS_SECONDS = 30 * 24 * 3600
        # These ask to bind every subdomain to HTTPS for good, which is for a domain's owner to decide.
        SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
# Rate limits go by the sender's address, which behind proxies is in X-Forwarded-For.
usual_proxies = 1 if site.scheme == "https" else 0
ALLAUTH_TRUSTED_PROXY_COUNT = usual_proxies if env.proxies is None else env.proxies

INSTALLED_APPS = [
    "speechboard.accounts",
    "speechboard.challenges",
    "speechboard.legal",
    "speechboard.teams",
    "speechboard.submissions",
    "speechboard.web.apps.OrganizerAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",  # Its tables exist without a provider too, so that every backup fits every site.
    "django_htmx",
    "ninja",
    "speechboard.cli",
    "speechboard.web",  # It comes last, as its admin unregisters what the apps above have registered.
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "speechboard.web.middleware.content_security_policy",
    "speechboard.web.admission.admission",  # It comes before all that may wait for the database.
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "speechboard.web.languages.in_readers_language",
    "speechboard.web.middleware.BodyReader",
    "django.contrib.messages.middleware.MessageMiddleware",
    "speechboard.web.middleware.polls_keep_messages",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
ROOT_URLCONF = "speechboard.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [RESOURCES / "templates", *task_template_folders()],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "speechboard.web.legal.links",
                "speechboard.web.oidc.provider_name",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "speechboard.display.tags",
                "speechboard.web.templatetags.speechboard",
            ],
        },
    }
]
TIME_ZONE = "UTC"
LANGUAGE_CODE = ENGLISH
LANGUAGES = [(code, LANG_INFO.get(code, {}).get("name_local", code)) for code in languages()]
LOCALE_PATHS = [Path(__file__).with_name("locale")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
FORMAT_MODULE_PATH = "speechboard.config.formats"

DATABASES: dict[str, dict[str, Any]]
if env.database_url:
    if not find_spec("psycopg"):
        raise ImproperlyConfigured("DATABASE_URL is set, so run `pip install '.[postgres]'` in Speechboard's clone.")
    DATABASES = {"default": environ.Env.db_url_config(env.database_url)}
    # Without these, a silent host holds a request for minutes. `tcp_user_timeout` is in milliseconds.
    time_outs = {"connect_timeout": 3, "tcp_user_timeout": 10_000}
    # Of several hosts, the first that answers may be a standby, as after a failover.
    primary = {"target_session_attrs": "read-write"} if "," in DATABASES["default"]["HOST"] else {}
    DATABASES["default"]["OPTIONS"] = time_outs | primary | DATABASES["default"].get("OPTIONS", {})
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": DATA_DIR / data_folder.DATABASE,
            # A deferred transaction that turns to writing fails at once instead of waiting for the lock.
            "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": "PRAGMA journal_mode=WAL"},
        }
    }
DATABASES["default"] |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
if env.database_url and os.environ.get("SERVER_SOFTWARE", "").startswith("gunicorn"):
    # A connection for each of a web process's many threads would use up PostgreSQL's.
    DATABASES["default"] |= {"ENGINE": "speechboard.config.pooled_postgres", "CONN_MAX_AGE": 0}
CACHES = {
    # All processes share this one. It must not be Redis, which the site can do without.
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 50_000},
    },
    # Each key holds its phase's revision, so a process needs no word from the others.
    "template_fragments": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache", "OPTIONS": {"MAX_ENTRIES": 500}},
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

STATIC_URL = "/static/"
STATICFILES_DIRS = [RESOURCES / "static"]
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = DATA_DIR / "files"  # No URL serves it: downloads go through views that check access.
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "tmp"  # It is on the same disk, so storing an upload is a rename.
FILE_UPLOAD_HANDLERS = ["speechboard.web.middleware.UploadToDisk"]
PARTS_DIR = DATA_DIR / "parts"  # It holds unfinished uploads.
WEB_PROCESSES = env.web_processes
UPLOAD_THREADS, DOWNLOAD_THREADS, PAGE_THREADS = 100, 200, 100  # Each web process has this many.
SILENCE_SECONDS = 120  # An upload or a download that moves no byte for this long is dropped.
if env.s3_url:
    bucket = urlsplit(env.s3_url)
    try:
        from botocore.config import Config
    except ImportError:
        raise ImproperlyConfigured("S3_URL is set, so run `pip install '.[s3]'` in Speechboard's clone.") from None
    # boto3 reads the key, the region and another provider's address from its own AWS_* variables.
    STORAGES = {
        "default": {
            "BACKEND": "storages.backends.s3.S3Storage",
            "OPTIONS": {
                "bucket_name": bucket.netloc,
                "location": bucket.path.strip("/"),
                "max_memory_size": 8 << 20,  # Otherwise an opened file is held whole in memory.
                "client_config": Config(connect_timeout=5),  # By default, five tries take 60 s each.
                # Otherwise the type that an upload claims for itself goes into a signed header.
                "object_parameters": {"ContentType": "application/octet-stream"},
            },
        },
        "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
    }

REDIS_URL = ""
if env.redis_url:
    # Without time-outs, a Redis that hangs would hang uploads. Workers raise them for their own waits.
    REDIS_URL = env.redis_url + ("&" if urlsplit(env.redis_url).query else "?")
    REDIS_URL += "socket_connect_timeout=2&socket_timeout=2"
RQ_QUEUES = {
    name: {"URL": REDIS_URL, "SERIALIZER": "rq.serializers.JSONSerializer"} for name in ("check", "score", "gpu")
}
RQ = {"COMMIT_MODE": "auto"}

LEASE_SECONDS = env.lease_seconds
JOB_SECONDS = env.job_seconds
JOB_MEMORY_MB = env.job_memory_mb
MODEL_JOB_SECONDS = env.model_job_seconds
MODEL_JOB_MEMORY_MB = env.model_job_memory_mb
PART_SECONDS = env.part_seconds
MODEL_WAIT_SECONDS = env.model_wait_seconds

SESSION_ENGINE = "speechboard.accounts.sessions"
AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "speechboard.accounts.passwords.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_REDIRECT_URL = "home"

SENDS_MAIL = bool(env.email_url)
if SENDS_MAIL:
    globals().update(environ.Env.email_url_config(env.email_url))
else:
    EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.mail_from or f"speechboard@{site.hostname or 'localhost'}"

ACCOUNT_ADAPTER = "speechboard.web.account_adapter.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_SIGNUP_FORM_CLASS = "speechboard.accounts.forms.SignupForm"
ACCOUNT_FORMS = {
    "signup": "speechboard.accounts.allauth_forms.SignupForm",
    "reset_password": "speechboard.accounts.allauth_forms.ResetPasswordForm",
    "reset_password_from_key": "speechboard.accounts.allauth_forms.ResetPasswordKeyForm",
    "add_email": "speechboard.accounts.allauth_forms.AddEmailForm",
}
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "optional" if SENDS_MAIL else "none"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Speechboard] "
# allauth's limits by address refuse a class that signs in at once, and let anyone lock an account. Ours replace them.
ACCOUNT_RATE_LIMITS = dict.fromkeys(["signup", "login", "login_failed", "reset_password_from_key"], "")
ACCOUNT_RATE_LIMITS["reset_password"] = "5/10m/key"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True

OIDC: Any = read_oidc()  # It is None without a provider, and the routes that use it then answer 404.
SOCIALACCOUNT_ADAPTER = "speechboard.web.oidc_adapter.OidcAdapter"
SOCIALACCOUNT_FORMS = {"signup": "speechboard.accounts.allauth_forms.OidcSignupForm"}
SOCIALACCOUNT_AUTO_SIGNUP = False  # People see the privacy notice before they have an account.
SOCIALACCOUNT_STORE_TOKENS = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "filters": {"unknown_host": {"()": "speechboard.config.unknown_host.NameTheSetting"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "speechboard": {"level": env.log_level},
        "speechboard_scoring": {"level": "INFO"},  # It logs a few lines, which name each model's device.
        "django": {"level": "ERROR"},
        "django.security.DisallowedHost": {"filters": ["unknown_host"]},
    },
}
