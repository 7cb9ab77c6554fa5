import assert from "node:assert/strict";
import { enter, given, see, story } from "./support.js";

await story(async (page) => {
  await page.clock.install();
  await enter(page);
  const search = page.getByRole("searchbox");
  await page.keyboard.press("/");
  await page.keyboard.type("invoice/1");
  await page.getByRole("heading", { name: "Needs attention" }).selectText();

  const headers = { authorization: `Bearer ${given.key}` };
  await page.request.post("/v1/tenants/acme/events", { headers, data: { type: "order.placed", payload: {} } });
  while (!(await page.locator("#chart").textContent()).includes("1 delivered")) await page.clock.runFor(5000);

  assert.equal(await page.evaluate(() => String(getSelection())), "Needs attention");
  assert.equal(await search.inputValue(), "invoice/1");

  await search.press("Enter");
  await see(page, "No endpoint matched");
});
