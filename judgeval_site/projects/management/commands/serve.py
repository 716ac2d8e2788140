import socket
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError, CommandParser

from judgeval_site.migrating import migrate
from judgeval_site.projects import first_admin
from judgeval_site.supervisor import supervise

ANY_ADDRESS = ("0.0.0.0", "::")


class Command(BaseCommand):
    help = "Migrates, then runs the web server and the workers until SIGTERM."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="address to listen on (%(default)s)")
        parser.add_argument("--port", type=int, default=8000, help="port to listen on (%(default)s)")
        only = parser.add_mutually_exclusive_group()
        only.add_argument("--no-workers", action="store_true", help="run only the web server")
        only.add_argument("--no-web", action="store_true", help="run only the workers")

    def handle(self, *, host: str, port: int, no_workers: bool, no_web: bool, **options: Any) -> None:
        address = None if no_web else free_address(host, port)
        migrate()
        landing_path = self.prepare()
        if address:
            shown_host = "localhost" if host in ANY_ADDRESS else f"[{host}]" if ":" in host else host
            self.announce(settings.PUBLIC_URL or f"http://{shown_host}:{port}", landing_path)
        self.stdout.flush()
        supervise(address=address, workers=not no_workers)

    def prepare(self) -> str:
        """Readies what will be served, and returns the path to start at."""
        return "/"

    def announce(self, origin: str, landing_path: str) -> str:
        self.stdout.write(f"Judgeval Site is at {origin}, with its data in {settings.DATA_DIR}")
        if first_admin.is_needed():
            link = origin + first_admin.link(landing_path)
            self.stdout.write(f"Create the admin account with this link, which works once:\n\n  {link}\n\n")
        else:
            link = origin + landing_path
            self.stdout.write(f"Sign in at {link}")
        return link


def free_address(host: str, port: int) -> tuple[str, int]:
    """Granian shares a port with another Granian without complaint, so the port is tried first."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        with socket.create_server((host, port), family=family) as trial:
            return trial.getsockname()[:2]
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}:{port}: {error}. Choose another with --port.") from None
