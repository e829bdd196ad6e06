import pytest
from django import forms

from speechboard.web.admin.options import option_fields
from speechboard_scoring.task import get_task, task_names
from tests.site.admin_form import AdminForm
from tests.site.cast import drain, edit, file, make_phase


@pytest.fixture
def phase(challenge):
    return make_phase(challenge, "tsa-asr", file("s1 1 A 0 1 hello\n", "ref.stm"), setup={"options": {"collar": 2}})


@pytest.mark.parametrize("kind", task_names())
def test_every_option_has_a_field_with_help(kind):
    options = get_task(kind).options_type
    helped = {name for name, field in option_fields(options).items() if field.help_text}
    assert helped == {f"option_{name}" for name in options.model_fields}


def test_prompt_has_a_large_field_that_keeps_its_text():
    field = option_fields(get_task("s2st").options_type)["option_emotion_prompt"]
    assert (type(field.widget), field.widget.attrs["rows"]) == (forms.Textarea, 12)
    assert field.clean("  Rate: {a}\r\n- no\r\n") == "  Rate: {a}\n- no\n"


@pytest.mark.parametrize(
    ("typed", "stated"),
    [
        ({"option_collar": "0.5"}, {"collar": 0.5}),
        ({"option_collar": ""}, {}),
        ({"option_normalize": "smartglasses"}, {"collar": 2, "normalize": "smartglasses"}),
        ({"option_orc": "true"}, {"collar": 2, "orc": True}),
    ],
)
def test_edited_field_makes_a_setup_that_keeps_the_others(phase, typed, stated):
    edit(phase, **typed)
    drain()
    phase.refresh_from_db()
    assert (phase.active_setup.version, phase.active_setup.stated_options) == (2, stated)


@pytest.mark.parametrize("typed", [{}, {"option_collar": "2.0"}])
def test_same_options_make_no_setup(phase, typed):
    edit(phase, daily_quota=3, **typed)
    assert phase.setups.count() == 1


@pytest.mark.parametrize(
    ("name", "value"), [("collar", "-1"), ("collar", "five"), ("collar", "0,5"), ("normalize", "x")]
)
def test_wrong_value_is_named_at_its_field(phase, organizer, name, value):
    page = AdminForm(organizer, phase).save(**{f"option_{name}": value})
    assert list(page.context["adminform"].form.errors) == [f"option_{name}"]


def test_old_tab_keeps_an_option_that_was_changed_meanwhile(phase, organizer):
    tab = AdminForm(organizer, phase)
    edit(phase, option_collar="1")
    drain()
    tab.save(option_der_collar="0")
    assert phase.setups.first().stated_options == {"collar": 1, "der_collar": 0}


def test_list_is_typed_with_commas():
    options = get_task("s2st").options_type
    typed = option_fields(options)["option_slc_thresholds"].clean("0.1, 0.3")
    assert list(options(slc_thresholds=typed).slc_thresholds) == [0.1, 0.3]
