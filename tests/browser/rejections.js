import assert from "node:assert/strict";
import { assertAccessible, enter, given, press, see, story } from "./support.js";

const column = (page, name) => page.getByLabel(name, { exact: true });
const refusal = (page, text) => see(page.locator(".notice.bad"), text);

await story(async (page) => {
  await enter(page);

  // A row that is still in its table is shown and retried as it is now.
  await page.goto(given.inTable);
  await see(page, "The row as it is now");
  await see(page, "after");
  assert.equal(await page.locator("textarea").count(), 0);
  await press(page, "Retry");
  await see(page, "1 row became an event.");
  await page.goBack();
  await see(page, "It may have been sent");
  await page.goForward();

  // A row that fails again is no success.
  await press(page, "Retry all");
  await press(page.getByRole("dialog"), "Retry all");
  await refusal(page, "1 row is still rejected.");

  const [other, stale] = [await page.context().newPage(), await page.context().newPage()];
  for (const tab of [page, other, stale]) await tab.goto(given.copy);
  await assertAccessible(page);
  await press(page, "Retry");
  await refusal(page, "Nothing was changed, and the row is still rejected.");

  await column(page, "customer").fill("amce");
  await press(page, "Save and retry");
  await refusal(page, "amce does not exist, and would be created. You may mean acme");
  await page.getByRole("button", { name: "Retry it for amce anyway" }).waitFor();

  // A refused form keeps what was typed.
  await column(page, "customer").fill("acme");
  await column(page, "id").fill("two");
  await press(page, "Save and retry");
  await refusal(page, "must hold JSON");
  assert.equal(await column(page, "customer").inputValue(), "acme");
  await column(page, "id").fill("2");
  await press(page, "Save and retry");
  await refusal(page, "Saved, but the row is still rejected.");

  // This tab was opened before the customer was corrected, and must not undo that.
  await column(other, "type").fill("order.placed");
  await press(other, "Retry");
  await see(other, "1 row became an event.");
  await see(other, "No rejected rows");

  await column(stale, "customer").fill("globex");
  await press(stale, "Save and retry");
  await refusal(stale, "Nothing was done");
});
