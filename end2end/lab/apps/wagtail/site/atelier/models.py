"""The site's page and snippet, and the stockroom's records."""

from django.db import models
from wagtail.fields import RichTextField
from wagtail.models import Page
from wagtail.snippets.models import register_snippet


class TextPage(Page):
    body = RichTextField("texte", blank=True)

    content_panels = (*Page.content_panels, "body")


@register_snippet
class Annonce(models.Model):
    texte = models.CharField(max_length=255)

    def __str__(self):
        return self.texte


class Article(models.Model):
    designation = models.CharField("désignation", max_length=255)
    rayon = models.CharField(max_length=255)
    remarque = models.CharField(max_length=255, blank=True)


class Fournisseur(models.Model):
    societe = models.CharField("société", max_length=255)
    ville = models.CharField(max_length=255, blank=True)


class Consigne(models.Model):
    consigne = models.TextField()
