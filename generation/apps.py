from django.apps import AppConfig


class GenerationConfig(AppConfig):
    name = "generation"

    def ready(self) -> None:
        import generation.storage  # noqa: F401  (it removes a deleted bundle's files)
