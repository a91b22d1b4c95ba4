"""The real settings, on a throw-away data folder."""

import os
import tempfile

os.environ["EVALSITE_DATA_DIR"] = tempfile.mkdtemp(prefix="evalsite-tests-")
os.environ.pop("DATABASE_URL", None)

from evalsite.command import configure

configure()
os.environ["DJANGO_SETTINGS_MODULE"] = __name__  # or xdist's workers would take the real ones, and share our folder

from evalsite.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or each test client would index all static files
MIDDLEWARE = ["tests.support.conformance.checked", *MIDDLEWARE]  # noqa: F405
