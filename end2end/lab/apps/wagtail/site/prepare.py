"""Makes the database and the static files, and then the content."""

from importlib import import_module

import django
from django.core.management import call_command

django.setup()
call_command("makemigrations", "atelier")
call_command("migrate")
call_command("collectstatic", interactive=False)
# Models can be imported only after the set-up.
import_module("atelier.content").add_content()
