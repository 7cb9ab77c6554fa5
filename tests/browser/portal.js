import assert from "node:assert/strict";
import { enter, follow, given, press, see, story } from "./support.js";

await story(async (page) => {
  await enter(page);

  // The link is on another site: `localhost`, where the dashboard is on 127.0.0.1.
  const application = `${given.url.replace("127.0.0.1", "localhost")}/settings`;
  const body = `<link rel="icon" href="data:,"><a href="${given.link}">Your webhooks</a>`;
  await page.route(application, (route) => route.fulfill({ contentType: "text/html", body }));
  await page.goto(application);
  const requests = [];
  page.on("request", (request) => requests.push(request));
  await follow(page, "Your webhooks");
  await see(page, "Tenant access");
  assert.equal(page.url(), `${given.url}/portal/`);
  assert.equal(await page.evaluate(() => document.referrer + document.cookie), "");

  await page.goto("/portal/deliveries?tenant=globex");
  assert.doesNotMatch(await page.content(), /globex\.only/);
  assert.equal((await page.goto(`/portal${given.theirs}`)).status(), 404);

  await page.goto(`/portal${given.ours}`);
  const replay = page.getByRole("button", { name: "Replay" });
  await replay.evaluate((button, path) => (button.form.action = `/portal${path}/replay`), given.theirs);
  await replay.click();
  await see(page, "Not found");

  await page.goto("/portal/deliveries");
  const box = page.locator("tbody").getByRole("checkbox");
  await box.check();
  await box.evaluate((box, theirs) => (box.value = theirs), given.theirSelection);
  await press(page, "Discard");
  await press(page, "Discard selected");
  await see(page, "Not found");

  await page.goto("/portal/endpoints/new");
  await page.getByLabel("Endpoint URL").fill(given.receiver);
  await page.locator("main form").evaluate((form) => form.insertAdjacentHTML("afterbegin", '<input name="tenant" value="globex">'));
  await press(page, "Add endpoint");
  await see(page, "Not found");

  const outside = requests.map((request) => new URL(request.url()).pathname).filter((path) => !path.startsWith("/portal/"));
  assert.deepEqual(outside, []);

  await page.goto("/");
  await see(page, "Admin access");
});
