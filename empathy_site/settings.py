"""Settings. The environment variables read here are listed in docs/running.md."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import dj_database_url

from empathy_site.home import open_home, public_url, secret_key, shared_storage

PACKAGE = Path(__file__).resolve().parent
EMPATHY_HOME = open_home()
EMPATHY_URL = public_url()

DEBUG = False
SECRET_KEY = secret_key(EMPATHY_HOME)
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", urlsplit(EMPATHY_URL).hostname or "localhost"]
CSRF_TRUSTED_ORIGINS = [EMPATHY_URL]
BEHIND_PROXY = EMPATHY_URL.startswith("https://")  # the site itself speaks plain HTTP
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = BEHIND_PROXY
CSRF_COOKIE_HTTPONLY = True
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if BEHIND_PROXY else None
SECURE_SSL_HOST = urlsplit(EMPATHY_URL).netloc
# A browser would keep HTTPS for every port of localhost.
SECURE_HSTS_SECONDS = 365 * 24 * 3600 * (BEHIND_PROXY and urlsplit(EMPATHY_URL).hostname != "localhost")
# They ask for HSTS on all subdomains, and for browsers' preload list. That is for a domain's owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
SECURE_REFERRER_POLICY = "strict-origin"  # never a path, which can hold a private token

INSTALLED_APPS = [
    "empathy_site",
    "evaluation",
    "generation",
    "annotation",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.forms",
    "django_htmx",
    "drf_spectacular_sidecar",  # the API page's files
]
MIDDLEWARE = [
    *["empathy_site.proxy.assume_https"] * BEHIND_PROXY,
    "django.middleware.security.SecurityMiddleware",
    "empathy_site.middleware.rater_api_shortcut",
    "empathy_site.middleware.GZipPagesMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "empathy_site.policy.content_security_policy",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "empathy_site.limits.within_limits",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "empathy_site.middleware.InputErrorMiddleware",
]
ROOT_URLCONF = "empathy_site.urls"
WSGI_APPLICATION = "empathy_site.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the templates inside the package; a checkout has them beside it.
        "DIRS": [PACKAGE / "templates", PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "annotation.templatetags.links",
                "annotation.templatetags.wording",
            ],
        },
    }
]
FORM_RENDERER = "empathy_site.forms.Renderer"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True  # the few static files are served in place, with no collect step
MEDIA_ROOT = EMPATHY_HOME / "files"
FILE_UPLOAD_PERMISSIONS = 0o600
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},  # uploads, until their import
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
    "shared": shared_storage(os.environ.get("EMPATHY_STORAGE") or str(MEDIA_ROOT / "jobs")),
}

DATABASES: dict[str, Any] = {
    "default": dj_database_url.parse(url, conn_max_age=None, conn_health_checks=True)
    if (url := os.environ.get("DATABASE_URL"))
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": EMPATHY_HOME / "site.sqlite3", "CONN_MAX_AGE": None}
}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that reads and then writes fails as locked instead of waiting.
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # FULL puts every commit on disk before it is acknowledged.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
else:  # a request does not hang on a server that is gone
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "TIMEOUT": None,
        "OPTIONS": {"MAX_ENTRIES": 40},
    }
}

LOGIN_URL = LOGOUT_REDIRECT_URL = "sign_in"
LOGIN_REDIRECT_URL = "home"
PASSWORD_RESET_TIMEOUT = 24 * 3600  # the life of a one-time sign-in link
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
_MAIL = urlsplit(os.environ.get("EMPATHY_SMTP_URL", ""))
SENDS_MAIL = bool(_MAIL.hostname)
_SMTP = {
    "host": _MAIL.hostname,
    "port": _MAIL.port or {"smtps": 465, "smtp+tls": 587}.get(_MAIL.scheme, 25),
    "use_ssl": _MAIL.scheme == "smtps",
    "use_tls": _MAIL.scheme == "smtp+tls",
    "username": unquote(_MAIL.username or ""),
    "password": unquote(_MAIL.password or ""),
    "timeout": 15,
}
MAILERS = {"default": {"OPTIONS": _SMTP}}
DEFAULT_FROM_EMAIL = os.environ.get("EMPATHY_MAIL_FROM") or f"no-reply@{urlsplit(EMPATHY_URL).hostname}"
PROLIFIC_API = (os.environ.get("PROLIFIC_API_URL") or "https://api.prolific.com/api/v1").rstrip("/") + "/"
USE_I18N = False
TIME_ZONE = "UTC"

REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "UNAUTHENTICATED_USER": None,
    "EXCEPTION_HANDLER": "empathy_site.api.errors.handle",
    "DEFAULT_SCHEMA_CLASS": "empathy_site.api.schema.Schema",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Empathy Site",
    "DESCRIPTION": (
        "All that a researcher can do. Make a token on [your account page](/account/tokens/), and give it "
        "under Authorize. Every refusal is `{code, detail}`."
    ),
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "DISABLE_DOCSTRING_DESCRIPTIONS": True,
    "SORT_OPERATIONS": False,
    "POSTPROCESSING_HOOKS": [],
}

# Heavy work of a page runs in a helper process, so that it never holds the lock raters' requests need.
OFFLOAD = True
# By default torch's threads spin while they wait, and two jobs on one machine each run ten times slower.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# So do NumPy's, on the cores that raters' requests need. This is the shortest spin that OpenBLAS allows.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
JOB_KINDS = {
    "generate": "generation.runs.perform",
    "score": "evaluation.scoring.jobs.perform",
    "classifier": "evaluation.classifiers.training.perform",
    "commonsense": "generation.causality.atomic.perform",
    "t5": "generation.causality.t5_training.perform",
    "figurative": "evaluation.figurative.training.perform",
    "detect": "generation.figurative.detection.perform",
    "lora": "generation.lora.training.perform",
    "training-text": "generation.lora.examples.preview",
    "ablation": "evaluation.ablation.jobs.perform",
    "comparison": "evaluation.comparison.jobs.perform",
    "count-all": "evaluation.comparison.jobs.count",
    "try": "generation.previews.try_out",
    "count": "generation.previews.count",
    "detector": "evaluation.causes.jobs.perform",
    "tag": "generation.causes.tagging.perform",
    "judge": "evaluation.judges.jobs.perform",
}
# Every worker calls these every few seconds, also during a job.
WATCHES = ["evaluation.looks.take_looks", "annotation.studies.deleting.remove_abandoned_studies"]

BROKER_FOLDER = EMPATHY_HOME / "broker"
CELERY_BROKER_URL = os.environ.get("REDIS_URL") or "filesystem://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any] = (
    {"socket_connect_timeout": 2, "max_retries": 0}  # a page does not wait for Redis to return
    if os.environ.get("REDIS_URL")
    else {
        "data_folder_in": str(BROKER_FOLDER),
        "data_folder_out": str(BROKER_FOLDER),
        "control_folder": str(EMPATHY_HOME / "broker-control"),
        "polling_interval": 0.3,
    }
)
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "cpu"
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # the sweep sends again what did not arrive
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_CANCEL_LONG_RUNNING_TASKS_ON_CONNECTION_LOSS = True  # no task is affected; unset, it warns
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"safe": {"class": "empathy_site.logs.WithoutTokens"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "safe"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # At WARNING Django logs each refused request. Its own handlers would mail a whole one to ADMINS.
    "loggers": {"django": {"level": "ERROR", "handlers": []}, "bs4": {"level": "ERROR"}},
}
