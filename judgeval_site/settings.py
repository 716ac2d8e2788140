import os
from pathlib import Path
from typing import Any

import dj_database_url

from judgeval_site import environment, limits

PACKAGE_DIR = Path(__file__).resolve().parent
APPS_DIR = PACKAGE_DIR / "_apps" if (PACKAGE_DIR / "_apps").is_dir() else PACKAGE_DIR.parent
DATA_DIR = environment.data_directory()

SECRET_KEY = os.environ.get("JUDGEVAL_SECRET_KEY") or environment.stored_secret_key(DATA_DIR)
DEBUG = False
# A request's host only ever goes back to its own sender: no mail is sent and nothing is cached by it.
ALLOWED_HOSTS = ["*"]

PUBLIC_URL = os.environ.get("JUDGEVAL_PUBLIC_URL", "").rstrip("/")
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https://")
if SESSION_COOKIE_SECURE:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT, SECURE_REDIRECT_EXEMPT = True, ["^healthz$", "^metrics$"]
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
# Whether HSTS covers subdomains, or is preloaded, is for the domain's owner to say.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
PASSWORD_RESET_TIMEOUT = 24 * 3600
SESSION_COOKIE_NAME = "judgeval_session"

WEB_PROCESSES = environment.positive_integer("JUDGEVAL_WEB_PROCESSES", 1)
WEB_THREADS = 16
SCORING_PROCESSES = environment.positive_integer("JUDGEVAL_SCORING_PROCESSES", 2)
MODEL_CONCURRENCY = environment.positive_integer("JUDGEVAL_MODEL_CONCURRENCY", 32)
MODEL_TIMEOUT_SECONDS: float = environment.positive_integer("JUDGEVAL_MODEL_TIMEOUT", 120)
TRACE_WAIT_SECONDS: float = environment.positive_integer("JUDGEVAL_TRACE_WAIT", 30)
DEFAULT_MODEL = os.environ.get("JUDGEVAL_DEFAULT_MODEL", "")

INSTALLED_APPS = [
    "judgeval_site.projects.apps.ProjectAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "django_q",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "judgeval_site.projects.apps.ProjectsConfig",
    "datasets",
    "datasets.traces",
    "judges",
    "judges.labeling",
    "runs",
    "runs.alignment",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "judgeval_site.middleware.content_security_policy",
    "judgeval_site.writing_first.middleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "judgeval_site.middleware.ClearRefusals",
]

ROOT_URLCONF = "judgeval_site.urls"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [APPS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "judgeval_site.template_helpers",
            ],
        },
    }
]

DATABASES: dict[str, Any] = {
    "default": dj_database_url.parse(os.environ["DATABASE_URL"])
    if os.environ.get("DATABASE_URL")
    else {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "judgeval.sqlite3"}
}
DATABASES["default"] |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that later writes fails at once when another writer got in first.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA wal_autocheckpoint=4000",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "projects.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"

USE_I18N = False
TIME_ZONE = "UTC"
FORMAT_MODULE_PATH = "judgeval_site.formats"

STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE_DIR / "static"]
WHITENOISE_USE_FINDERS = True

DATA_UPLOAD_MAX_MEMORY_SIZE = limits.BODY_BYTES
DATA_UPLOAD_MAX_NUMBER_FIELDS = 3 * limits.COLUMNS

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "judgeval_site.projects.authentication.KeyAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["judgeval_site.rest.formats.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["judgeval_site.rest.formats.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "judgeval_site.rest.formats.AlwaysJSON",
    "DEFAULT_PAGINATION_CLASS": "judgeval_site.rest.paging.NewestFirst",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "judgeval_site.rest.errors.error_response",
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Judgeval Site",
    "DESCRIPTION": "Send an API key as `Authorization: Bearer KEY`. Errors are JSON with a `detail`.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": r"/api(/projects/\{project\})?",
    "COMPONENT_SPLIT_REQUEST": True,
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/site/logo.svg",
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "validatorUrl": None},
}

# The ORM broker delivers at least once and never renews its lock, so every task must be safe to run twice.
Q_CLUSTER = {
    "name": "judgeval",
    "orm": "default",
    "workers": SCORING_PROCESSES + 1,  # one stays free for work other than scoring
    "poll": 0.05,
    "timeout": 24 * 3600,
    "retry": 25 * 3600,
    "ack_failures": True,
    "max_attempts": 1,
    "save_limit": -1,
    "recycle": 2**31,
    "scheduler": False,
    "daemonize_workers": False,
    "log_level": "WARNING",
}
# By name, because the supervisor's package is the lowest and imports no other.
WORKER_PRELOAD = "runs.scoring.tasks.preload"
WORKER_SWEEPS = [
    "runs.scoring.tasks.sweep",
    "judgeval_site.projects.jobs.sweep",
    "datasets.feeds.sweep",
    "runs.operating.retention.sweep",
]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {"django": {"level": "ERROR"}},
}
