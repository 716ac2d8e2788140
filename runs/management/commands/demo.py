import os
import sys
import threading
import webbrowser

from django.core.management.base import CommandError

from judgeval_site.errors import Refusal
from judgeval_site.projects.management.commands import serve
from runs.demo import load_demo

BROWSER_DELAY_SECONDS = 1.5


class Command(serve.Command):
    help = "Loads a sample project, starts a run of it, and serves it."

    def prepare(self) -> str:
        try:
            return load_demo().get_absolute_url()
        except Refusal as refusal:
            raise CommandError(f"The sample project was changed and cannot run: {refusal}") from None

    def announce(self, origin: str, landing_path: str) -> str:
        link = super().announce(origin, landing_path)
        has_screen = sys.platform == "darwin" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
        if has_screen and sys.stdout.isatty():
            threading.Timer(BROWSER_DELAY_SECONDS, webbrowser.open, [link]).start()
        return link
