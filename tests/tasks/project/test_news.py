import pytest

from paragen.tasks.project.news import follow, kind_of, line
from paragen_core.errors import UserError
from paragen_core.outages import OutageError


def test_each_line_of_a_growing_log_is_heard_once_and_only_when_it_is_whole():
    text = "Ray's chatter\n" + line("note", "two\nlines") + line("steps", [1, 2])
    looks, heard = iter([(None, text[:-5]), (None, text[:-5]), (True, text)]), []
    ending = follow(lambda: next(looks), lambda *news: heard.append(news), lambda: heard.append("waiting"))
    assert heard == [("note", "two\nlines"), "waiting", "waiting", ("steps", [1, 2])]
    assert ending == (True, text)


@pytest.mark.parametrize("error", [UserError("a mistake"), OutageError("an outage")])
def test_an_error_keeps_its_kind(error):
    with pytest.raises(UserError, match=str(error)) as raised:
        follow(lambda: (False, line(kind_of(error), str(error))), print, print)
    assert raised.type is type(error)
