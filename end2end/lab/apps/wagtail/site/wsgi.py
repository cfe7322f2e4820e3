"""What Gunicorn serves."""

from django.core.wsgi import get_wsgi_application
from django.urls import reverse

application = get_wsgi_application()

# Loads every view once, before the workers are forked, and not in each worker during a scan.
reverse("wagtailadmin_home")
