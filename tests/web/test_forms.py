"""What a form does when it is sent before the page's scripts have loaded."""

import re

from anchorlab.paths import TEMPLATES

# These hold a search of the manual, a search of the library, and two revisions' numbers.
MAY_USE_THE_URL = {"manual/base.html", "sharing/library.html", "sharing/history/comparison.html"}


def test_no_form_can_put_a_password_a_patient_id_or_a_note_in_the_url():
    by_url = {
        path.relative_to(TEMPLATES).as_posix()
        for path in TEMPLATES.rglob("*.html")
        for tag in re.findall(r'<form\b(?:"[^"]*"|[^">])*>', path.read_text("utf-8"))
        if not re.search(r'\smethod="(post|dialog)"', tag)
    }
    assert by_url == MAY_USE_THE_URL
