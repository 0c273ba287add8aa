// Uses the admin page in Chromium as an operator would. admin_test.go sets the proxy up for each scenario.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const [scenario, executablePath, url, password, proxyPid, gateURL] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const complaints = [];

async function open(address, options) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(45_000);
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => message.text().includes("Content Security Policy") && complaints.push(message.text()));
  page.on("request", (request) => new URL(request.url()).host === new URL(url).host || complaints.push(request.url()));
  await page.goto(address);
  return page;
}

const button = (within, name) => within.getByRole("button", { name, exact: true });
const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
const mark = (page) => page.evaluate(() => document.querySelector("main").classList.add("old"));
const phone = { viewport: { width: 360, height: 800 }, hasTouch: true, isMobile: true };

async function refreshed(page) {
  await mark(page);
  await page.locator("main.old").waitFor({ state: "detached" });
}

// The page has fetched news, and has kept what it showed.
async function held(page) {
  await mark(page);
  await page.waitForResponse(url);
  await sleep(300);
  assert.equal(await page.locator("main.old").count(), 1, "the page was replaced while in use");
}

async function wantBanner(page, cause) {
  const banner = page.locator("#stale", { hasText: cause });
  assert.match(await banner.innerText(), /Last updated at \d\d:\d\d:\d\d UTC/);
  const { y, height } = await banner.boundingBox();
  assert.ok(y >= 0 && y + height <= page.viewportSize().height, "the banner is out of view");
}

async function cancel(page, section, id) {
  await button(page.locator(section), `Cancel ${id}`).click();
  await button(page, "Yes, cancel it").click();
}

// lowestContrast returns the worst ratio of a tag's text to its background, over every status, in a row under the pointer.
async function lowestContrast(page) {
  await page.locator("#recent .tag").first().hover();
  return page.locator("#recent .tag").first().evaluate((tag) => {
    const canvas = document.createElement("canvas").getContext("2d");
    const luminance = (...layers) => {
      for (const layer of layers) {
        canvas.fillStyle = layer;
        canvas.fillRect(0, 0, 1, 1);
      }
      const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((v) => v <= 10 ? v / 3294.6 : ((v / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    return Math.min(...["completed", "waiting", "running", "incomplete", "cancelled", "failed"].map((status) => {
      tag.className = `tag ${status}`;
      const behind = [tag.closest("table"), tag.closest("tr"), tag].map((element) => getComputedStyle(element).backgroundColor);
      const ratio = luminance(...behind) / luminance(getComputedStyle(tag).color);
      return Math.max(ratio, 1 / ratio);
    }));
  });
}

// The proxy has an open stream of the turn "story", and turns that wait between calls.
async function cancels() {
  const signedIn = { httpCredentials: { username: "operator", password } };
  const page = await open(url, signedIn);
  assert.match(await page.locator("#recent").innerText(), /<script>x<\/script>[^]*req_77/);
  assert.ok((await page.locator("#endings .stack .failed").boundingBox()).width > 0, "no bar for the failed call");

  await button(page.locator("#running"), "Cancel story").hover();
  await page.mouse.down();
  await held(page);
  await page.mouse.up();
  await button(page, "Yes, cancel it").click();
  await page.getByText("Cancelled story.").waitFor();
  await page.mouse.move(0, 0);
  await page.getByText("No call is in flight.").waitFor();

  await page.context().setOffline(true);
  await cancel(page, "#turns", "loop");
  await page.getByText("The cancel failed").waitFor();
  await page.close();

  const small = await open(url, { ...signedIn, ...phone });
  assert.equal(await small.evaluate(() => document.documentElement.scrollWidth), 360, "a narrow window scrolls sideways");
  await refreshed(small);
  await button(small, "Cancel spared").tap();
  await held(small);
  await held(small); // for longer than a touch alone holds it
  assert.match(await small.getByRole("alertdialog").innerText(), /Cancel spared\?\s+session nightly/);
  await button(small, "Keep it").tap();
  await refreshed(small);

  const throttled = small.locator("#turns tr", { hasText: "throttled" });
  assert.equal(await throttled.locator("[data-label=calls]").innerText(), "4");
  await button(throttled, "Cancel throttled").tap();
  await button(small, "Yes, cancel it").tap();
  await small.getByText("throttled had ended as failed. Its later calls are now refused.").waitFor();
  await small.close();

  const byAddress = await open(url.replace("//", `//operator:${password}@`));
  await refreshed(byAddress);
  await cancel(byAddress, "#turns", "loop");
  await byAddress.getByText("Cancelled loop.").waitFor();
  assert.equal(await button(byAddress, "Cancel loop").and(byAddress.locator(":enabled")).count(), 0);
  await byAddress.close();

  const withoutScripts = await open(url, { ...signedIn, javaScriptEnabled: false });
  await cancel(withoutScripts, "#turns", "other-loop");
  await withoutScripts.locator("#turns tr", { hasText: "other-loop" }).locator(".tag.cancelled").waitFor();
  assert.equal(await button(withoutScripts, "Cancel other-loop").count(), 0, "a cancelled turn can be cancelled");
  assert.equal(withoutScripts.url(), url);
}

// The proxy has one stream with no invocation id, which ends once gateURL is fetched.
async function endedWithNoID() {
  const page = await open(url);
  await page.locator("#running").getByRole("button", { name: "Cancel" }).click();
  assert.match(await page.getByRole("alertdialog").innerText(), /only this call stops/);
  await fetch(gateURL);
  while ((await (await fetch(`${url}calls`)).json()).running.length > 0) {
    await sleep(100);
  }
  await button(page, "Yes, cancel it").click();
  assert.match(await page.locator("#notice:not(:empty)").innerText(), /had ended as completed\. It sent no invocation id, so its caller can call again\.$/);
}

// Calls keep failing, each with a request id of its own. The scenario ends by stopping the proxy.
async function traffic() {
  const page = await open(url, { permissions: ["clipboard-read", "clipboard-write"] });
  await page.evaluate(() => window.clipboard = navigator.clipboard);
  const copied = () => page.evaluate(() => window.clipboard.readText());
  const ids = page.locator("#recent li code");

  await ids.nth(2).hover();
  const pointedAt = await ids.nth(2).innerText();
  await held(page);
  await held(page);
  await ids.nth(2).dblclick();
  await page.keyboard.press("ControlOrMeta+c");
  assert.equal((await copied()).trim(), pointedAt);

  await page.mouse.move(0, 0);
  await page.evaluate(() => scrollTo(0, 900));
  await held(page);
  await wantBanner(page, "Held still");
  await page.evaluate(() => getSelection().empty());
  await refreshed(page);

  for (const row of [3, 4]) {
    await ids.nth(row).hover();
    const id = await ids.nth(row).innerText();
    await button(page, `Copy ${id}`).click();
    await page.getByText(`Copied ${id}`).waitFor();
    assert.equal(await copied(), id);
    await page.evaluate(() => Object.defineProperty(navigator, "clipboard", { value: undefined })); // as on plain HTTP
  }

  await button(page, "Pause").click();
  await wantBanner(page, "Paused");
  await held(page);
  await button(page, "Resume").click();
  await refreshed(page);
  assert.equal(await page.locator("#stale").innerText(), "");

  assert.equal(await page.getByText("req_77").count(), 0);
  await page.getByRole("searchbox").fill("CUT <script>");
  await page.getByText("req_77").waitFor();
  await refreshed(page);
  assert.deepEqual(await ids.allInnerTexts(), ["req_77"]);
  await page.getByRole("searchbox").fill("");
  await ids.nth(49).scrollIntoViewIfNeeded();

  process.kill(Number(proxyPid));
  await wantBanner(page, "Out of date");
}

// Each provider has had its own kind of trouble.
async function cards() {
  const page = await open(url);
  const card = (name) => page.locator("article", { has: page.locator("h3", { hasText: name }) });
  assert.match(await card("down").innerText(), /7 of 7 requests failed\s+100\.0%[^]*upstream_unavailable\s+7/);
  assert.match(await card("spare").innerText(), /0 of 7 requests failed/);
  assert.match(await card("lately").innerText(), /30 of 3,037 in the last 5 min[^]*The last 30 failed in a row/);

  const sum = async (counts) => (await card("varied").locator(counts).allInnerTexts()).reduce((total, n) => total + Number(n), 0);
  assert.match(await card("varied").innerText(), /45 of 45 requests failed/);
  assert.equal(await sum(".failures b, summary b"), 45);
  await card("varied").locator("summary").click();
  await refreshed(page);
  assert.equal(await sum(".kind:visible b"), 45);

  for (const how of ["lifted from its text", "unknown_tool, then correct"]) {
    assert.equal(await page.locator("#recent tr", { hasText: how }).locator(".tag").innerText(), "recovered");
  }
  assert.ok((await card("eastern").locator("h3").boundingBox()).height < 70, "a long name takes over three lines");

  const backgrounds = new Set();
  for (const colorScheme of ["light", "dark"]) {
    await page.emulateMedia({ colorScheme });
    backgrounds.add(await background(page));
    const contrast = await lowestContrast(page);
    assert.ok(contrast >= 4.5, `a ${colorScheme} tag has a contrast of ${contrast}`);
  }
  assert.equal(backgrounds.size, 2);
}

try {
  await { cancels, endedWithNoID, traffic, cards }[scenario]();
  assert.deepEqual(complaints, []);
} finally {
  await browser.close();
}
