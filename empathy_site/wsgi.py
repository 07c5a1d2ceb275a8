import os
import sys

from django.core.wsgi import get_wsgi_application

from annotation.lifeline import exit_with_parent

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "empathy_site.settings")
# A rater's request gives up the interpreter lock at each statement, and could wait 5 ms to get it back.
sys.setswitchinterval(0.0005)
application = get_wsgi_application()
exit_with_parent()  # which is Granian's own
