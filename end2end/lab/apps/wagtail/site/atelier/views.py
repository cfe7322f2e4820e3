"""The stockroom.

It is vulnerable on purpose, at each place here and in its templates that says "Planted".
Never install it outside the lab.
"""

import os.path
from pathlib import Path

from django.forms import modelform_factory
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from atelier.models import Article, Consigne, Fournisseur

NOTICES = Path(__file__).with_name("notices")

ArticleForm = modelform_factory(Article, fields=["designation", "rayon", "remarque"])
FournisseurForm = modelform_factory(Fournisseur, fields=["societe", "ville"])
ConsigneForm = modelform_factory(Consigne, fields=["consigne"])


def articles(request):
    term = request.GET.get("terme", "")
    # Planted: SQL injection, which shows only as a server error.
    query = f"SELECT * FROM atelier_article WHERE designation LIKE '%{term}%'"
    found = list(Article.objects.raw(query.replace("%", "%%")))
    return render(request, "atelier/articles.html", {"articles": found, "terme": term})


def article(request, number):
    form = ArticleForm(request.POST or None, instance=get_object_or_404(Article, pk=number))
    if form.is_valid():
        form.save()
        return redirect("atelier_articles")
    return render(request, "atelier/article.html", {"form": form})


def fournisseurs(request):
    form = FournisseurForm(request.POST or None)
    if form.is_valid():
        form.save()
        return redirect("atelier_fournisseurs")
    context = {"form": form, "fournisseurs": Fournisseur.objects.all()}
    return render(request, "atelier/fournisseurs.html", context)


@require_POST
def supprimer_fournisseur(request, number):
    get_object_or_404(Fournisseur, pk=number).delete()
    return redirect("atelier_fournisseurs")


def consignes(request):
    form = ConsigneForm(request.POST or None)
    if form.is_valid():
        form.save()
        return redirect("atelier_consignes")
    return render(request, "atelier/consignes.html", {"form": form, "consignes": Consigne.objects.all()})


def notices(request):
    name = request.GET.get("fichier", "")
    # Planted: path traversal.
    file = NOTICES / name
    text = ""
    if name:
        # Unlike the method of Path, this takes a name that is too long for no file.
        is_file = os.path.isfile(file)  # noqa: PTH113
        text = file.read_text(errors="replace") if is_file else "Notice introuvable."
    names = sorted(path.name for path in NOTICES.iterdir())
    return render(request, "atelier/notices.html", {"noms": names, "texte": text})
