from django.apps import AppConfig


class GenerationConfig(AppConfig):
    name = "generation"

    def ready(self) -> None:
        import generation.jobs.of_studies
        import generation.storage  # noqa: F401  (both act when a row is deleted)
