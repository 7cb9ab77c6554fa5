import { clipboard, follow, given, press, see, story } from "./support.js";

await story(async (page) => {
  await page.goto("/");
  await page.getByLabel("API key").fill("not the key");
  await press(page, "Sign in");
  await see(page.getByRole("alert"), "That key is not valid");
  await page.getByLabel("API key").fill(given.key);
  await page.keyboard.press("Enter");

  await follow(page, "1 parked");
  await follow(page, "invoice.paid");
  await see(page, "500 Internal Server Error");
  await see(page, "the ledger is locked");
  await see(page, "12345678901234567890123.10");
  await press(page, "Copy as curl");
  await see(page, "Copied");
  console.log(await clipboard(page));

  await press(page, "Replay");
  await see(page.locator(".heading"), "Delivered");
  await see(page, "200 OK");
});
