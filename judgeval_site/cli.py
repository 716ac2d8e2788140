import os
import sys
from pathlib import Path

from django.core.management import execute_from_command_line


def main() -> None:
    # In a wheel the apps live here, so that only this program sees our `datasets`.
    bundled_apps = Path(__file__).parent / "_apps"
    if bundled_apps.is_dir():
        sys.path.insert(0, str(bundled_apps))
    os.environ["DJANGO_SETTINGS_MODULE"] = "judgeval_site.settings"
    execute_from_command_line()
