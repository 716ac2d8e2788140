from importlib import import_module

from django.apps import AppConfig


class LabelingConfig(AppConfig):
    name = "judges.labeling"

    def ready(self) -> None:
        for module_with_receivers in ("columns", "sessions"):
            import_module(f"{self.name}.{module_with_receivers}")
