// Uses the admin page in Chromium as an operator would. The proxy has one open stream, of the
// turn "story", and two turns that wait between calls: "loop" and "other-loop".
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium } from "playwright-core";

const [executablePath, url, password] = process.argv.slice(2);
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

const button = (page, section, id) => page.locator(section).getByRole("button", { name: `Cancel ${id}`, exact: true });
const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
const mark = (page) => page.evaluate(() => document.querySelector("main").classList.add("old"));
const refreshed = (page) => page.locator("main.old").waitFor({ state: "detached" });

// The page has fetched news, and has kept what it showed.
async function held(page) {
  await mark(page);
  await page.waitForResponse(url);
  await page.getByText("Paused").waitFor();
  await sleep(100);
  assert.equal(await page.locator("main.old").count(), 1, "the page was replaced while in use");
}

try {
  const signedIn = { httpCredentials: { username: "operator", password } };
  const page = await open(url, signedIn);
  assert.match(await page.locator("#recent").innerText(), /<script>x<\/script>[^]*req_77/);
  assert.ok((await page.locator("#endings .stack .failed").boundingBox()).width > 0, "no bar for the failed call");

  const light = await background(page);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(page), light);
  await page.setViewportSize({ width: 360, height: 800 });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360, "a narrow window scrolls sideways");

  await mark(page);
  await refreshed(page);

  await page.evaluate(() => getSelection().selectAllChildren(document.querySelector("#recent li code")));
  await held(page);
  assert.equal(await page.evaluate(() => getSelection().toString()), "req_77");
  await page.evaluate(() => getSelection().empty());
  await refreshed(page);

  await button(page, "#running", "story").hover();
  await page.mouse.down();
  await held(page);
  await page.mouse.up();
  await page.getByText("Cancelled story.").waitFor();
  await page.mouse.move(0, 0);
  await page.getByText("No call is in flight.").waitFor();

  await page.context().setOffline(true);
  await page.getByText("Out of date").waitFor();
  await button(page, "#turns", "loop").click();
  await page.getByText("The cancel failed").waitFor();
  await page.close();

  const byAddress = await open(url.replace("//", `//operator:${password}@`));
  await mark(byAddress);
  await refreshed(byAddress);
  await button(byAddress, "#turns", "loop").click();
  await byAddress.getByText("Cancelled loop.").waitFor();
  await byAddress.close();

  const withoutScripts = await open(url, { ...signedIn, javaScriptEnabled: false });
  await button(withoutScripts, "#turns", "other-loop").click();
  await withoutScripts.locator("#turns tr", { hasText: "other-loop" }).getByText("cancelled").waitFor();
  assert.equal(withoutScripts.url(), url);

  assert.deepEqual(complaints, []);
} finally {
  await browser.close();
}
