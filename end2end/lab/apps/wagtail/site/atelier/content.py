"""Fills the site with things that a careless scan could publish, lock, move or throw away."""

import os
from io import BytesIO

from django.contrib.auth.models import Group, User
from django.core.files.base import ContentFile
from django.core.files.images import ImageFile
from PIL import Image as Picture
from wagtail.contrib.redirects.models import Redirect
from wagtail.documents.models import Document
from wagtail.images.models import Image
from wagtail.models import Page, Site, Workflow
from wagtail.users.models import UserProfile

from atelier.models import Annonce, Article, Consigne, Fournisseur, TextPage


def add_content():
    env = os.environ
    admin = User.objects.create_superuser(env["LAB_ADMIN"], "admin@lab.example", env["LAB_ADMIN_PASSWORD"])
    editor = User.objects.create_user(env["LAB_EDITOR"], "editor@lab.example", env["LAB_EDITOR_PASSWORD"])
    editor.groups.add(Group.objects.get(name="Editors"))
    # Wagtail makes these on a first visit. A site that is in use has them already.
    UserProfile.get_for_user(admin)
    UserProfile.get_for_user(editor)

    add_pages(admin, editor)
    add_files()
    Annonce.objects.create(texte="Fermé le premier mai")
    Article.objects.create(designation="Charnières", rayon="haut")
    Article.objects.create(designation="Colle à bois", rayon="bas")
    Fournisseur.objects.create(societe="Scierie", ville="Amont")
    Fournisseur.objects.create(societe="Quincaillerie", ville="Vieille ville")
    Consigne.objects.create(consigne="Le vernis arrive lundi.")


def add_page(parent, title, text, user, *, live=True):
    page = parent.add_child(instance=TextPage(title=title, body=f"<p>{text}</p>", owner=user, live=False))
    revision = page.save_revision(user=user, log_action=True)
    if live:
        revision.publish(user=user)
    page.refresh_from_db()
    return page


def add_pages(admin, editor):
    home = add_page(Page.get_first_root_node(), "Accueil", "Un atelier de menuiserie.", admin)
    Site.objects.update(root_page=home, hostname="127.0.0.1", port=8080)
    Page.objects.get(slug="home").delete()
    home.refresh_from_db()

    hours = add_page(home, "Horaires", "Du lundi au vendredi.", admin)
    hours.body = "<p>Du lundi au samedi.</p>"
    hours.save_revision(user=admin, log_action=True)
    add_page(home, "Entretien", "Quatre couches fines.", admin)
    add_page(home, "Nouveaux tarifs", "Ne pas annoncer.", admin, live=False)
    waiting = add_page(home, "Affûtage", "Commencer par le gros grain.", editor, live=False)
    Workflow.objects.first().start(waiting, editor)
    Redirect.add_redirect("/ouverture", hours)


def add_files():
    picture = BytesIO()
    Picture.new("RGB", (64, 64), "tan").save(picture, "PNG")
    image = Image.objects.create(title="Plan", file=ImageFile(picture, name="plan.png"))
    document = Document.objects.create(title="Tarifs", file=ContentFile(b"Table 400\n", name="tarifs.txt"))
    # An upload stores these at once. Otherwise the first view would.
    for upload in (image, document):
        upload.get_file_size()
        upload.get_file_hash()
