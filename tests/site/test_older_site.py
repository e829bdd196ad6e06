import httpx

from speechboard.cli.main import main


def test_a_site_whose_answer_lacks_a_field_is_to_be_updated(monkeypatch, tmp_path, capsys):
    phase = {"id": 1, "challenge": "cup", "track": "one", "task": "slu", "phase": "dev"}
    asked = []

    def answer(transport, request):
        asked.append(request.method)
        return httpx.Response(200, json={"items": [phase]})

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", answer)
    monkeypatch.setenv("SPEECHBOARD_SITE", "http://127.0.0.1")
    monkeypatch.setenv("SPEECHBOARD_TOKEN", "token")
    (tmp_path / "answers.csv").write_text("id,answer\n")
    assert main(["submit", "1", str(tmp_path / "answers.csv")]) == 4
    assert "older than this client" in capsys.readouterr().err
    assert asked == ["GET"]
