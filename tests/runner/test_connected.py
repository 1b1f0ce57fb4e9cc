"""A fleet in a clone that is connected to a forge."""


def test_run_asks_the_forge_and_keeps_its_token_from_the_agent(stage, github, monkeypatch):
    ada = github.clone()
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", github.tokens["grace"])
    github.front.requests.clear()
    ada.new("Login")
    stage.agent(ada, 'echo "[$GH_ENTERPRISE_TOKEN]" > "$STAGE/seen"; commit')
    ada.slop("run", "--until-idle")
    assert (stage.folder / "seen").read_text() == "[]\n"
    assert github.front.requests[0].headers["authorization"] == "Bearer token-of-grace"
