import { confirm, enter, follow, given, press, see, story } from "./support.js";

await story(async (page) => {
  await enter(page);
  await page.goto("/deliveries?state=parked&tenant=acme");

  const boxes = page.locator("tbody").getByRole("checkbox");
  await boxes.nth(0).check();
  await boxes.nth(1).check();
  await see(page, "2 deliveries selected");
  await confirm(page, "Discard", "Discard selected");
  await see(page, "Discarded 2 deliveries");

  await page.getByLabel("Select all on this page").check();
  await see(page, "50 deliveries selected");
  await confirm(page, "Replay", "Replay selected");
  await see(page, "Replayed 50 deliveries");

  const rest = given.parked - 52;
  await follow(page, "Replay all");
  await press(page, `Replay ${rest} deliveries`);
  await page.getByRole("progressbar").waitFor();
  await see(page, `Replayed ${rest} deliveries`);
});
