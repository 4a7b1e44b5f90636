"""One view of a list of notes on Kinto or the Django app, so that a test can run on both.

A note is known by its number. It has a title that holds the number, and a colour.
"""

from tests.live.django_server import MAX_PAGE_SIZE
from tests.live.servers import PAGE_SIZE

FIRST = 100
"""The number of the first note of a filled list. Lower numbers are for later inserts."""


def note(number):
    return {"title": f"Note {number}", "colour": "red" if number % 3 else "blue"}


def numbers_of(rows):
    """Return the numbers of notes, which are models or dicts."""
    plain = (row if isinstance(row, dict) else row.model_dump() for row in rows)
    return [int(row["title"].removeprefix("Note ")) for row in plain]


class Listing:
    """A paged list, with a client that was generated with no paging configured.

    Attributes:
        package: The generated client's package.
        operation: The list's name in that client.
        path_arguments: The values for its path.
        size_argument: The Python name of its page size.
        size_param: The wire name of its page size.
        max_page_size: The size at which the server caps a page.
        is_by_position: Whether a page is found by counting, so that rows can shift.
        url: The list's address.
        options: The keyword arguments of a client.
        environment: The variables that give the same, without their prefix.
    """

    def fill(self, count):
        """Add notes to an empty list, and return their numbers in the server's order."""
        numbers = list(range(FIRST, FIRST + count))
        self.prepend(numbers)
        return numbers

    def connect(self, mode, **options):
        return mode.client(self.package, **self.options, **options)

    def paginate(self, client, size=None, **arguments):
        group, name = self.operation.split(".")
        endpoint = getattr(getattr(client, group), name)
        arguments |= self.path_arguments | {self.size_argument: size}
        return endpoint.paginate(**arguments)


class KintoListing(Listing):
    """Kinto lists the newest record first, and points on by a Next-Page header."""

    operation = "records.get_records"
    size_argument, size_param = "limit", "_limit"
    max_page_size = PAGE_SIZE
    is_by_position = False

    def __init__(self, kinto, package):
        self.package = package
        self.collection = collection = kinto.create_collection()
        self.path_arguments = {
            "bucket_id": collection.bucket,
            "collection_id": collection.name,
        }
        self.url = f"{kinto.url}/v1{collection.path}"
        self.options = {"auth": package.auth.Basic(kinto.user, kinto.password)}
        self.environment = {"USERNAME": kinto.user, "PASSWORD": kinto.password}

    def prepend(self, numbers):
        self.collection.add([{"id": str(n), **note(n)} for n in reversed(numbers)])

    def delete(self, number):
        self.collection.delete(number)


class DjangoListing(Listing):
    """The app lists its notes by id, and points on by a URL in the body."""

    STYLES = ("page", "offset", "cursor")
    max_page_size = MAX_PAGE_SIZE

    def __init__(self, django, package, style):
        self.package, self._django = package, django
        self.operation, self.path_arguments = f"{style}_notes.list", {}
        self.size_param = "limit" if style == "offset" else "page_size"
        self.size_argument = self.size_param
        self.is_by_position = style != "cursor"
        self.url = f"{django.url}/api/{style}-notes/"
        key = package.auth.ApiKey(django.token, header="Authorization", prefix="Token")
        self.options = {"auth": key}
        self.environment = {
            "API_KEY": django.token,
            "API_KEY_HEADER": "Authorization",
            "API_KEY_PREFIX": "Token",
        }

    def prepend(self, numbers):
        self._django.add([{"id": number, **note(number)} for number in numbers])

    def delete(self, number):
        self._django.delete(number)
