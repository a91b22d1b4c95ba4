"""Django's settings. docs/deploying.md lists the environment variables that they read."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import django_stubs_ext
import environ
from csp.constants import NONE, SELF

from evalsite.server import assets, folders, postgres

django_stubs_ext.monkeypatch()

# The apps lie beside this package in a checkout, and inside it in a wheel.
PACKAGE = Path(__file__).resolve().parent
APPS_DIR = PACKAGE / "apps" if (PACKAGE / "apps").is_dir() else PACKAGE.parent
sys.path.insert(0, str(APPS_DIR))

DATA_DIR = folders.data_folder()
env = environ.Env()  # not for texts: it takes one that starts with "$", as a secret may, for another variable's name
env.read_env(DATA_DIR / folders.SECRETS)

DEBUG = env.bool("EVALSITE_DEBUG", default=False)
SECRET_KEY = os.getenv("EVALSITE_SECRET_KEY", "")
ENCRYPTION_KEY = os.getenv("EVALSITE_ENCRYPTION_KEY", "")
PUBLIC_URL = os.getenv("EVALSITE_URL", "").rstrip("/")

INSTALLED_APPS = [
    "evalsite.admin.apps.AdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.postgres",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_cotton",
    "django_htmx",
    "django_q",
    "lucide",
    "rest_framework",
    "history",
    "accounts",
    "jobs",
    "media",
    "providers",
    "prompts",
    "datasets",
    "traces",
    "evals",
    "agents",
    "experiments",
    "playground",
    "monitoring",
    "promotions",
    "analysis",
    "alerts",
]
MIDDLEWARE = [
    "evalsite.middleware.answer_health_checks",
    "evalsite.middleware.explain_unknown_proxy",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "evalsite.middleware.log_requests",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "csp.middleware.CSPMiddleware",
    "evalsite.middleware.refuse_unusable_requests",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "evalsite.middleware.use_browser_time_zone",
    "evalsite.middleware.keep_reading_order",
    "evalsite.middleware.ReadAgain",
]
ROOT_URLCONF = "evalsite.urls"
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"  # for templates/django/

DATABASES: dict[str, dict[str, Any]] = {
    "default": (
        env.db_url("DATABASE_URL")
        if os.getenv("DATABASE_URL")
        else {
            "ENGINE": "django.db.backends.postgresql",
            "HOST": str(folders.socket_folder(DATA_DIR)),
            "NAME": postgres.DATABASE,
            "USER": postgres.ROLE,
        }
    )
    | {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
}
if "%2F" in DATABASES["default"]["HOST"].upper():  # a socket's folder, as libpq's URLs spell it
    DATABASES["default"]["HOST"] = unquote(DATABASES["default"]["HOST"])
# So that a database whose host has vanished is noticed in seconds, not hours.
_patience = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}
_patience["tcp_user_timeout"] = 30_000  # keepalives are not sent while a query is still unacknowledged
DATABASES["default"]["OPTIONS"] = _patience | DATABASES["default"].get("OPTIONS", {})
DATABASES["default"]["OPTIONS"].pop("application_name", None)  # jobs.outages finds a pump's connections by theirs
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = "UTC"
USE_I18N = False
FORMAT_MODULE_PATH = "evalsite.admin.formats"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"

SENDS_EMAIL = bool(PUBLIC_URL and os.getenv("EVALSITE_EMAIL_URL"))  # an email's links need the public URL
if SENDS_EMAIL:
    if urlsplit(os.environ["EVALSITE_EMAIL_URL"]).scheme not in env.EMAIL_SCHEMES:
        raise postgres.StartError("EVALSITE_EMAIL_URL must start with smtp+tls://, smtp+ssl:// or smtp://.")
    vars().update(env.email_url("EVALSITE_EMAIL_URL"))
    DEFAULT_FROM_EMAIL = os.getenv("EVALSITE_EMAIL_FROM", f"evalsite@{urlsplit(PUBLIC_URL).hostname}")
    EMAIL_TIMEOUT = 10

OIDC_NAME = os.getenv("EVALSITE_OIDC_NAME", "single sign-on") if os.getenv("EVALSITE_OIDC_URL") else ""
if OIDC_NAME:
    if not {"EVALSITE_OIDC_CLIENT_ID", "EVALSITE_OIDC_CLIENT_SECRET"} <= os.environ.keys():
        raise postgres.StartError("EVALSITE_OIDC_URL needs EVALSITE_OIDC_CLIENT_ID and EVALSITE_OIDC_CLIENT_SECRET.")
    INSTALLED_APPS += ["allauth", "allauth.account", "allauth.socialaccount"]
    INSTALLED_APPS += ["allauth.socialaccount.providers.openid_connect"]
    MIDDLEWARE += ["allauth.account.middleware.AccountMiddleware"]
    ACCOUNT_USER_MODEL_USERNAME_FIELD = None
    ACCOUNT_LOGIN_METHODS = {"email"}
    ACCOUNT_SIGNUP_FIELDS = ["email*"]
    ACCOUNT_DEFAULT_HTTP_PROTOCOL = urlsplit(PUBLIC_URL).scheme or "http"
    SOCIALACCOUNT_ADAPTER = "accounts.views.single_sign_on.Adapter"
    SOCIALACCOUNT_LOGIN_ON_GET = True  # the content security policy lets no form lead to another site
    _client = {
        "provider_id": "oidc",
        "client_id": os.environ["EVALSITE_OIDC_CLIENT_ID"],
        "secret": os.environ["EVALSITE_OIDC_CLIENT_SECRET"],
        # allauth appends the path of the discovery document to an issuer as it is, and some end in a slash.
        "settings": {"server_url": os.environ["EVALSITE_OIDC_URL"].rstrip("/"), "oauth_pkce_enabled": True},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_client]}}

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *map(str.strip, env.list("EVALSITE_ALLOWED_HOSTS", default=[]))]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
# Browsers share cookies among the ports of a host, so these are not Django's usual names.
SESSION_COOKIE_NAME = "evalsite_session"
CSRF_COOKIE_NAME = "evalsite_csrf"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.startswith("https:")
SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SECURE_SSL_REDIRECT else 0
# Whether HSTS covers the hosts below ours, and whether browsers preload it, is for the domain's owner to say.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
PROXIES = [proxy.strip() for proxy in env.list("EVALSITE_PROXIES", default=["127.0.0.1", "::1"])]
METRICS_TOKEN = os.getenv("EVALSITE_METRICS_TOKEN", "")
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}
MAX_REQUEST_BYTES = DATA_UPLOAD_MAX_MEMORY_SIZE = 256 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000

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
                "evalsite.pages.navigation.navigation",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.static",
                "evalsite.pages.tags",
            ],
        },
    }
]
STATIC_URL = assets.static_url(APPS_DIR / "static")
STATICFILES_DIRS = [APPS_DIR / "static"]
WHITENOISE_USE_FINDERS = True  # so there is no collectstatic step
WHITENOISE_MAX_AGE = 0 if DEBUG else 365 * 24 * 3600
MEDIA_ROOT = DATA_DIR / "files"
STORAGES: dict[str, dict[str, object]] = {
    "default": {"BACKEND": "media.folder.FolderStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if os.getenv("EVALSITE_S3_BUCKET"):  # the key and the region are boto3's own: AWS_ACCESS_KEY_ID and so on
    if not find_spec("storages"):
        raise postgres.StartError("EVALSITE_S3_BUCKET needs Evalsite's s3 extra: pip install 'django-storages[s3]'")
    _bucket, _, _prefix = os.environ["EVALSITE_S3_BUCKET"].strip("/").partition("/")
    _s3 = {"bucket_name": _bucket, "location": _prefix, "endpoint_url": os.getenv("EVALSITE_S3_URL") or None}
    STORAGES["default"] = {"BACKEND": "media.bucket.BucketStorage", "OPTIONS": _s3}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["evalsite.api.keys.KeyAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["evalsite.api.keys.HasKey"],
    "DEFAULT_PARSER_CLASSES": ["evalsite.api.parsing.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["evalsite.api.parsing.JSONRenderer"],
    "EXCEPTION_HANDLER": "evalsite.api.errors.explain",
    "TEST_REQUEST_DEFAULT_FORMAT": "json",
    "URL_FORMAT_OVERRIDE": None,
}


PUMPS = env.int("EVALSITE_PUMPS", default=2)
Q_CLUSTER = {
    "name": "evalsite",
    "orm": "default",
    "workers": PUMPS + 2,  # those that no pump takes are for imports and chores
    "timeout": 7200,
    "retry": 7260,
    "recycle": 0,
    "save_limit": -1,
    "scheduler": False,
    "queue_limit": 1,
    "poll": 0.5,
    "guard_cycle": 2,
    "log_level": "WARNING",
}

LOG_FORMAT = os.getenv("EVALSITE_LOG_FORMAT") or ("text" if sys.stderr.isatty() else "json")
LOG_LEVEL = os.getenv("EVALSITE_LOG_LEVEL") or "warning"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"safe": {"()": f"evalsite.server.logs.{'Text' if LOG_FORMAT == 'text' else 'JsonLines'}"}},
    # A 503 is an answer, such as that of /healthz during the start, and no fault.
    "filters": {"faults": {"()": lambda: lambda entry: getattr(entry, "status_code", None) != 503}},
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "stream": "ext://sys.__stderr__",  # logs.log_crashes replaces the other
            "formatter": "safe",
            "filters": ["faults"],
        }
    },
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "evalsite": {"level": "INFO" if LOG_LEVEL == "info" else "WARNING"},
    },
}
