"""What Vercel and Netlify add to a preview deployment, and to no other."""

HOSTS = {"x-vercel-id": "Vercel", "x-nf-request-id": "Netlify"}
"""By the response header that gives each away. Both also name themselves in `Server`."""
TOOLBAR_URLS = (
    "//vercel.live/_next-live/",
    "/.netlify/scripts/cdp",
    "//netlify-cdp-loader.netlify.app/",
    "//app.netlify.com/cdp",
)
TOOLBAR_SELECTORS = (
    "vercel-live-feedback",
    'script[src*="//vercel.live/"]',
    "[data-netlify-deploy-id]",
    'script[src*="//netlify-cdp-loader.netlify.app/"]',
    'iframe[src*="//app.netlify.com/cdp"]',
)
NO_TOOLBAR = {"Vercel": {"x-vercel-skip-toolbar": "1"}}
"""The request headers with which a host leaves its toolbar out."""
SIGN_IN_PAGES = {
    r"https://(www\.)?vercel\.com/(sso-api|login)\b": "Vercel",
    r"https://app\.netlify\.com/edge-access\b": "Netlify",
}
"""Where a protected deployment sends its visitors."""
DEPLOYMENT_ID = r"\bdpl_[A-Za-z0-9]{20,}"
"""Vercel puts it in the address of every asset."""
