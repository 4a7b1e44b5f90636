"""A Django REST Framework app that lists one table of notes in each of its paging styles.

gunicorn imports this module. `django_server` starts it, and gives it its settings in
the environment. The paging classes are the framework's own, with only their sizes and
order set.
"""

import os

import django
from django.conf import settings

settings.configure(
    SECRET_KEY=os.environ["NOTES_SECRET"],
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    TIME_ZONE="UTC",
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": "notes.sqlite",
            "OPTIONS": {"init_command": "PRAGMA synchronous = OFF"},
        }
    },
    INSTALLED_APPS=[
        "django.contrib.auth",
        "django.contrib.contenttypes",
        "django.contrib.sessions",
        "rest_framework.authtoken",
    ],
    MIDDLEWARE=[
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
    ],
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": [
            "rest_framework.authentication.TokenAuthentication",
            "rest_framework.authentication.SessionAuthentication",
        ],
        "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
        "DEFAULT_FILTER_BACKENDS": [
            "django_filters.rest_framework.DjangoFilterBackend"
        ],
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
        "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
        "PAGE_SIZE": int(os.environ["NOTES_PAGE_SIZE"]),
    },
    SPECTACULAR_SETTINGS={"TITLE": "Notes", "VERSION": "1"},
)
django.setup()

# These modules read the settings as they are imported.
# ruff: noqa: E402
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView
from rest_framework import mixins, pagination, routers, serializers, viewsets
from rest_framework.authtoken.models import Token
from rest_framework.decorators import action
from rest_framework.response import Response

MAX_PAGE_SIZE = int(os.environ["NOTES_MAX_PAGE_SIZE"])


class Note(models.Model):
    # The caller chooses the id, so that a test can insert a row anywhere in the order.
    id = models.IntegerField(primary_key=True)
    title = models.CharField(max_length=100)
    colour = models.CharField(max_length=20)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        app_label = "notes"
        ordering = ("id",)


class NoteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Note
        fields = "__all__"


class ByPage(pagination.PageNumberPagination):
    page_size_query_param = "page_size"
    max_page_size = MAX_PAGE_SIZE


class ByOffset(pagination.LimitOffsetPagination):
    max_limit = MAX_PAGE_SIZE


class ByCursor(pagination.CursorPagination):
    page_size_query_param = "page_size"
    max_page_size = MAX_PAGE_SIZE
    ordering = "id"


class NoteViews(viewsets.GenericViewSet):
    queryset = Note.objects.all()
    serializer_class = NoteSerializer
    filterset_fields = {"colour": ["exact"], "updated_at": ["gte"]}  # noqa: RUF012


class NoteChanges(
    mixins.RetrieveModelMixin,
    mixins.UpdateModelMixin,
    mixins.DestroyModelMixin,
    NoteViews,
):
    @action(["POST", "DELETE"], detail=False, schema=None)
    def bulk(self, request):
        """Add a list of notes, or delete all."""
        if request.method == "DELETE":
            Note.objects.all().delete()
        else:
            Note.objects.bulk_create(Note(**row) for row in request.data)
        return Response(status=204)


router = routers.SimpleRouter()
router.register("notes", NoteChanges)
for name, style in {"page": ByPage, "offset": ByOffset, "cursor": ByCursor}.items():
    # The spec names a page's schema after its serializer, so each style needs its own.
    serializer = type(f"{name.title()}NoteSerializer", (NoteSerializer,), {})
    members = {"pagination_class": style, "serializer_class": serializer}
    views = type(f"{name.title()}Notes", (mixins.ListModelMixin, NoteViews), members)
    router.register(f"{name}-notes", views, basename=name)

urlpatterns = [
    path("api/", include(router.urls)),
    path("api/schema/", SpectacularAPIView.as_view()),
]


def create_application():
    """Create the tables and a user with a token, and return the WSGI application."""
    call_command("migrate", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Note)
    user = User.objects.create_user("tester")
    Token.objects.create(user=user, key=os.environ["NOTES_TOKEN"])
    return get_wsgi_application()
