"""Whether an operation only reads, as far as its method and names show."""

import re

from clientsmith import ir, names

_READS = frozenset("""
    list search query find get describe fetch lookup look filter retrieve read browse
    scan select view show discover enumerate return preview history paginate
    paginated paged scroll
    """.split())  # noqa: SIM905
_WRITES = frozenset("""
    create add insert update modify edit patch put set delete remove clear purge destroy
    cancel start stop run execute submit send publish import upload sync apply assign
    receive pull poll consume dequeue pop claim acknowledge mark move merge reset resume
    suspend restart enable disable register save upsert replace archive approve trigger
    invoke compose generate allocate attach detach change revoke subscribe unsubscribe
    ack lock lease reserve launch truncate flush kill
    """.split())  # noqa: SIM905
_DESTROYS = ("delete", "remove", "clear", "purge", "destroy", "truncate")
# Unlike "create" or "export", these never begin the summary of a read.
_ALTERS = (*_DESTROYS, "add", "save", "mark", "launch", "cancel")
# These read if their object is a search or a query. The other verbs still write then.
_RUNS = ("run", "execute", "send", "apply", "invoke")
_READING_PATHS = ("paginate", "query", "filter", "search")


def changes_data(operation: ir.Operation, *, is_declared_paged: bool = False) -> bool:
    """A POST is taken to write unless its name, or whoever declared it paged, says not."""
    if operation.method not in ("GET", "POST", "QUERY"):
        return True
    words = [word.lower() for word in names.words(operation.name)]
    words = words[1:] if words[0] == operation.method.lower() and words[1:] else words
    last_part = re.split(r"[/:.=#]", operation.path.rstrip("/"))[-1]
    action = [word.lower() for word in names.words(last_part)]
    if operation.method == "POST":
        return _post_writes(operation, words, action, is_declared_paged)
    # Many nouns are verbs too, so a GET needs both its name and its path to say so.
    is_named = words[0] in _WRITES and action[0] == words[0] and not _READS & {*words}
    return is_named and (
        not operation.summary or _leading(operation.summary) in _WRITES
    )


def _post_writes(
    operation: ir.Operation, words: list[str], action: list[str], is_declared: bool
) -> bool:
    """`words` are those of its name, and `action` those of its path's last part."""
    said = _leading(operation.summary or operation.description)
    is_read_path = len(action) == 1 and action[0] in _READING_PATHS
    # Some frameworks declare 201 for every POST, so two signs of a read outweigh it.
    signs = [words[0] in _READS, said in _READS, is_read_path]
    is_plain_read = sum(signs) > 1 and not _WRITES & {*words, said}
    creates = any(reply.status == "201" for reply in operation.replies)
    if creates and not (is_declared or is_plain_read):
        return True
    if re.search(r"_(or|and)_(" + "|".join(_WRITES) + r")(_|$)", operation.name):
        return True
    if words[0] in _READS:  # a noun in "list_members_delete"
        return said in _ALTERS or (words[-1] in _DESTROYS and said not in _READS)
    runs_a_read = words[0] in _RUNS and words[-1] in _READS
    starts_with_write = words[0] in {*_WRITES, "export"} and not runs_a_read
    if starts_with_write or {*words, *action} & {*_DESTROYS}:
        return said not in _READS
    if is_read_path and (words[-1] not in _WRITES or words[-1] in _RUNS):
        is_job = any(reply.status == "202" for reply in operation.replies)
        return said in _WRITES and (is_job or said not in (*_RUNS, "submit"))
    if words[-1] in _WRITES:
        return said not in _READS
    reads = is_declared or _READS & {*words[:2], words[-1], action[0], said}
    return said in _WRITES or not reads


def is_named_as_write(operation: ir.Operation) -> bool:
    """Return whether an operation's name or summary has a verb that changes data."""
    words = {word.lower() for word in names.words(operation.name)}
    return bool(_WRITES & {*words, _leading(operation.summary)})


def _leading(sentence: str) -> str:
    """Its first word, as in "Lists the pets" or "<p>Searches ..."."""
    found = re.search(
        r"[a-z]+", re.sub(r"<[^>]*>|\[[^\]]*\]", "", sentence[:200]).lower()
    )
    word = found[0] if found else ""
    forms = (
        word,
        word.removesuffix("s"),
        word.removesuffix("es"),
        word.removesuffix("ies") + "y",
    )
    return next((form for form in forms if form in _READS | _WRITES), word)
