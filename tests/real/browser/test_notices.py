from playwright.sync_api import expect

RECORDING = """
window.Notification = class extends Notification {
  constructor(title, options) { super(title, options); told(`${title}: ${options.body}`); }
};
"""


def test_each_thing_is_told_once_however_many_tabs_are_open(ada, grace, visit, page):
    told = []

    def ask(question):
        grace.api().ask("job", question)
        ada.api().sync()

    def wait_for(count):
        for _ in range(300):
            if len(told) < count:
                second.wait_for_timeout(100)

    page.context.grant_permissions(["notifications"])
    page.context.expose_function("told", lambda text: told.append(text))
    page.context.add_init_script(RECORDING)
    grace.new("Job")
    ask("Before?")
    first, second = visit("/"), visit("/board", page.context.new_page())
    second.get_by_role("button", name="Notify me").click()
    expect(first.locator("#notify")).to_have_attribute("aria-pressed", "true")
    ask("One?")
    wait_for(1)
    first.close()
    second.reload()
    ask("Two?")
    wait_for(2)
    assert [text.rpartition(" ")[2] for text in told] == ["One?", "Two?"]
    assert told[0].startswith("Question: Job: ")
    second.get_by_role("button", name="Notify me").click()
    expect(second.locator("#notify")).to_have_attribute("aria-pressed", "false")
