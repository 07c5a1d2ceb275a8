"""Forum threads in AcnEmpathize's layout become each thread's first post, with its replies as references."""

from annotation.errors import quoted
from annotation.files.table import Row, Table, header_key

THREAD_COLUMNS = ["conv_id", "post_id", "text", "combined_empathy"]
PAIR_COLUMNS = ["item_id", "post", "conv_id", "reply_id", "reference"]
EMPATHETIC = {"1": True, "1.0": True, "true": True, "0": False, "0.0": False, "false": False}


def is_forum(table: Table) -> bool:
    return set(map(header_key, THREAD_COLUMNS)) <= set(map(header_key, table.columns))


def as_pairs(table: Table, all_replies: bool) -> Table:
    """By default only the empathetic replies. A post that is left with none is kept."""
    at, openings, rows = [table.column(name) for name in THREAD_COLUMNS], dict[str, list[str]](), list[Row]()
    for number, cells in table.rows:
        thread, post, text, label = (cells[index] for index in at)
        if not (thread := thread.strip()):
            raise table.error(number, "conv_id is empty")
        if (opening := openings.get(thread)) is None:
            openings[thread] = [post.strip(), text, thread]
            rows.append((number, [*openings[thread], "", ""]))
        elif (empathetic := EMPATHETIC.get(label.strip().casefold())) is None:
            raise table.error(number, f"combined_empathy {quoted(label)} is neither 0 nor 1")
        elif (empathetic or all_replies) and post.strip() != opening[0]:
            rows.append((number, [*opening, post, text]))
    return Table(table.name, [*PAIR_COLUMNS], rows, table.header_row)
