// Turns the team's config into the one for a side.
const { baseURL, proxy, visitor, output, results } = JSON.parse(process.env.BEHAVIORDIFF_SUITE);
const ACTION_TIMEOUT_MS = 15_000;

export function adaptConfig(given) {
  const config = given.default ?? given;
  const all = config.projects ?? [{}];
  const useOf = (project) => ({ ...config.use, ...project.use });
  const isChromium = (project) => (useOf(project).browserName ?? useOf(project).defaultBrowserType ?? "chromium") === "chromium";
  const helpers = all.flatMap(({ dependencies = [], teardown }) => [...dependencies, teardown]).filter(Boolean);
  const hasChromium = all.some((project) => isChromium(project) && !helpers.includes(project.name));
  const projects = all.filter((project) => !hasChromium || isChromium(project) || helpers.includes(project.name));

  const servers = [config.webServer ?? []].flat().slice(0, 1).map(({ url, port }) => url ?? (port && `http://localhost:${port}`));
  const theirs = [...projects.map((project) => useOf(project).baseURL), ...(config.webServer?.length > 1 ? [] : servers)];
  process.env.BEHAVIORDIFF_SUITE_ORIGINS = theirs.filter((url) => URL.canParse(url)).map((url) => new URL(url).origin).join(" ");

  const alike = { retries: 0, repeatEach: 1, outputDir: output, ignoreSnapshots: true };
  const adapted = (project) => {
    const use = useOf(project);
    const ours = { baseURL: withTheirPath(use.baseURL), proxy: { server: proxy }, browserName: "chromium", channel: undefined, connectOptions: undefined };
    const unrecorded = { trace: "off", video: "off", screenshot: "off" };
    return { ...project, ...alike, use: { ...visitor, ...use, ...ours, ...unrecorded, actionTimeout: use.actionTimeout || ACTION_TIMEOUT_MS } };
  };
  return {
    ...config,
    ...alike,
    projects: projects.map(adapted),
    webServer: undefined,
    workers: 1,
    maxFailures: 0,
    globalTimeout: 0,
    forbidOnly: false,
    shard: null,
    updateSnapshots: "none",
    captureGitInfo: { commit: false, diff: false },
    reporter: [[`${import.meta.dirname}/reporter.cjs`, { results }]],
  };
}

// Returns this side's base URL, with the path of the team's own if ours has none.
function withTheirPath(url) {
  return new URL(baseURL).pathname === "/" && URL.canParse(url) ? new URL(new URL(url).pathname, baseURL).href : baseURL;
}
