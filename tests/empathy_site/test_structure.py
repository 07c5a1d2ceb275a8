import subprocess
import sys


def test_migrations_match_the_models(db, command):
    assert "No changes" in command("makemigrations", "--check", "--dry-run")


def test_the_web_process_loads_no_heavy_library():
    script = "import sys, empathy_site.wsgi, empathy_site.urls; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "annotation.raters.api" in loaded
    assert not {"torch", "transformers", "scipy", "sklearn", "matplotlib", "numpy"} & set(loaded)
    assert not {"jinja2", "requests"} & set(loaded)
