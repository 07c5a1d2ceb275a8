import os
import sys
from importlib import import_module

from django.core.wsgi import get_wsgi_application

from annotation.lifeline import exit_with_parent

# REST framework and Django load these wherever they are installed, for features that no page uses: 20 MB.
OPTIONAL = {"jinja2", "psycopg", "pygments", "requests"}


def _load_views() -> None:
    hidden = OPTIONAL - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    import_module("empathy_site.urls")
    for name in hidden:
        del sys.modules[name]


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "empathy_site.settings")
# A rater's request gives up the interpreter lock at each statement, and could wait 5 ms to get it back.
sys.setswitchinterval(0.0005)
application = get_wsgi_application()
_load_views()
exit_with_parent()  # which is Granian's own
