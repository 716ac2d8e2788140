import atexit
import os
import shutil
import tempfile

os.environ["JUDGEVAL_DATA_DIR"] = tempfile.mkdtemp(prefix="judgeval-tests-")
atexit.register(shutil.rmtree, os.environ["JUDGEVAL_DATA_DIR"], ignore_errors=True)
# No test may reach a real model, or a real database, by way of the developer's own environment.
for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "OPENAI_", "JUDGMENT_"))]:
    del os.environ[name]
os.environ["DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")

from judgeval_site.settings import *  # noqa: E402, F403
from judgeval_site.settings import DATA_DIR, DATABASES  # noqa: E402

# A file, and not memory, so that threads and real servers can share it.
if not os.environ["DATABASE_URL"]:
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # spares each test a scan of the static files
