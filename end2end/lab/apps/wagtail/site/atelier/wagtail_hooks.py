"""Puts the stockroom into the admin, behind its login."""

from django.urls import path, reverse
from wagtail import hooks
from wagtail.admin.menu import MenuItem
from wagtail.admin.ui.components import Component

from atelier import views


@hooks.register("register_admin_urls")
def urls():
    return [
        path("atelier/articles/", views.articles, name="atelier_articles"),
        path("atelier/articles/<int:number>/", views.article, name="atelier_article"),
        path("atelier/fournisseurs/", views.fournisseurs, name="atelier_fournisseurs"),
        path(
            "atelier/fournisseurs/<int:number>/supprimer/",
            views.supprimer_fournisseur,
            name="atelier_supprimer_fournisseur",
        ),
        path("atelier/consignes/", views.consignes, name="atelier_consignes"),
        path("atelier/notices/", views.notices, name="atelier_notices"),
    ]


@hooks.register("register_admin_menu_item")
def menu_item():
    return MenuItem("Réserve", reverse("atelier_articles"), icon_name="list-ul")


class Links(Component):
    order = 50
    template_name = "atelier/links.html"


# Scripts draw Wagtail's menu, so the dashboard has plain links as well.
@hooks.register("construct_homepage_panels")
def add_links(request, panels):
    panels.append(Links())
