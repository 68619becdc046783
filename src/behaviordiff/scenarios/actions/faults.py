"""The action that makes an endpoint fail, or answer slowly or with nothing."""

from behaviordiff.model.steps.scenario import Fault, FaultKind
from behaviordiff.scenarios.actions.base import Action, PageInput
from behaviordiff.scenarios.actions.navigation import Reload
from behaviordiff.scenarios.actions.waits import WAIT_MS
from behaviordiff.scenarios.targets import without_numbers
from behaviordiff.scenarios.wording import js_string

FAULTS: dict[FaultKind, tuple[str, str]] = {
    "500": ("answers 500", 'route.fulfill({ status: 500, json: { message: "Internal Server Error" } })'),
    "401": ("answers 401", 'route.fulfill({ status: 401, json: { message: "Unauthorized" } })'),
    "dropped": ("loses its connection", 'route.abort("connectionreset")'),
    "slow": ("answers slowly", f"setTimeout(() => route.continue(), {WAIT_MS})"),
    "empty": (
        "answers with empty lists",
        "route.fetch().then(async (real) => route.fulfill({ response: real, "
        "json: JSON.parse(await real.text(), (_, value) => (Array.isArray(value) ? [] : value)) }))",
    ),
}
"""The words and the Playwright route handler for each fault."""


class InjectFault(Action):
    """Loads the page again with a fault, which lasts to the end of the scenario."""

    use: str = "fault"
    fault: Fault
    is_new_request: bool = False
    """Whether only the pull request makes the request."""

    @property
    def is_for_pr_alone(self) -> bool:
        return self.is_new_request

    async def perform(self, page: PageInput) -> None:
        page.set_fault(self.fault)
        await Reload().perform(page)

    def phrase(self) -> str:
        return f"{self.fault.request} {FAULTS[self.fault.kind][0]}"

    def playwright_calls(self) -> list[str]:
        method, url, *operation = self.fault.request.split(" ", 2)
        tests = [f"route.request().method() === {js_string(method)}"]
        tests += [f"route.request().postData()?.includes({js_string(name.strip('()'))})" for name in operation]
        matches = f"(url) => (url.origin + url.pathname).endsWith({js_string(url)})"
        handler = f"(route) => {' && '.join(tests)} ? {FAULTS[self.fault.kind][1]} : route.fallback()"
        return [f"page.route({matches}, {handler})", "page.reload()"]

    @property
    def family(self) -> str:
        return f"{self.fault.kind} {without_numbers(self.fault.request)}"
