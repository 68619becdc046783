"""Who visits the app: with which device, from which country, and with which key."""

from difflib import get_close_matches
from typing import Any

from playwright.async_api import Browser, Error

from behaviordiff.capture.driver.browser import devices_of
from behaviordiff.config.settings import Config, Viewport
from behaviordiff.model.failure import RunError
from behaviordiff.model.run import Server

_OF_A_DEVICE = ("user_agent", "device_scale_factor", "is_mobile", "has_touch")


async def with_devices(browser: Browser, config: Config) -> Config:
    """Fills in each viewport's device. Raises RunError for an unknown device or time zone."""
    for zone in {config.timezone_id, *(viewport.timezone_id for viewport in config.viewports)} - {None, "UTC"}:
        try:
            await (await browser.new_page(timezone_id=zone)).close()
        except Error as error:
            if "timezone" not in error.message:
                raise
            advice = "Name it as the time zone database does, such as Europe/Berlin."
            raise RunError(f"The browser knows no time zone {zone}.", step="config", advice=advice) from None
    return config.model_copy(update={"viewports": [with_device(browser, one) for one in config.viewports]})


def with_device(browser: Browser, viewport: Viewport) -> Viewport:
    """Returns the viewport with its device's values for whatever it does not say itself."""
    if not viewport.device:
        return viewport
    devices = {name.lower(): (name, device) for name, device in devices_of(browser).items()}
    if (typed := " ".join(viewport.device.lower().split())) not in devices:
        near = ", ".join(devices[name][0] for name in get_close_matches(typed, devices))
        advice = f"The nearest are: {near}." if near else "Name one of its devices, such as Pixel 7."
        raise RunError(f"Playwright has no device {viewport.device}.", step="config", advice=advice)
    _, device = devices[typed]
    filled = {name: device[name] for name in _OF_A_DEVICE if getattr(viewport, name) is None}
    filled |= {name: size for name, size in device["viewport"].items() if name not in viewport.model_fields_set}
    return viewport.model_copy(update=filled)


def context_options(config: Config, viewport: Viewport, server: Server) -> dict[str, Any]:
    """Returns the options for Playwright's `new_context`. Extra headers are left to the router."""
    return {
        "viewport": {"width": viewport.width, "height": viewport.height},
        "color_scheme": viewport.color_scheme,
        **{name: getattr(viewport, name) for name in _OF_A_DEVICE},
        "locale": viewport.locale or config.locale,
        "timezone_id": viewport.timezone_id or config.timezone_id,
        "http_credentials": _credentials(server),
        "ignore_https_errors": server.access.trusts_any_certificate,
    }


def screen_of(viewport: Viewport) -> dict[str, Any]:
    """What Playwright tells the DevTools protocol for this viewport."""
    upright = {"angle": 0, "type": "portraitPrimary"}
    sideways = {"angle": 90 if viewport.is_mobile else 0, "type": "landscapePrimary"}
    return {
        "width": viewport.width,
        "height": viewport.height,
        "screenWidth": viewport.width,
        "screenHeight": viewport.height,
        "deviceScaleFactor": viewport.device_scale_factor or 1,
        "mobile": bool(viewport.is_mobile),
        "screenOrientation": upright if viewport.is_mobile and viewport.width <= viewport.height else sideways,
    }


def visitor_for_tests(config: Config, server: Server) -> dict[str, object]:
    """As a Playwright config spells it. What the team's own `use` says comes first."""
    options = {
        "locale": config.locale,
        "timezoneId": config.timezone_id,
        "httpCredentials": _credentials(server),
        "ignoreHTTPSErrors": server.access.trusts_any_certificate,
    }
    return {name: value for name, value in options.items() if value}


def _credentials(server: Server) -> dict[str, str] | None:
    if not server.access.credentials:
        return None
    username, password = server.access.credentials
    return {"username": username, "password": password, "origin": server.origin}
