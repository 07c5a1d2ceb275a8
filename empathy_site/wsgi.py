import os

from django.core.wsgi import get_wsgi_application

from annotation.lifeline import exit_with_parent

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "empathy_site.settings")
application = get_wsgi_application()
exit_with_parent()  # which is Granian's own
