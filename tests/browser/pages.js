import assert from "node:assert/strict";
import { assertAccessible, enter, given, story } from "./support.js";

await story(async (page) => {
  for (const [path, markupCount] of given.pages) {
    await page.emulateMedia({ colorScheme: "light" });
    await page.setViewportSize({ width: 1280, height: 800 });
    assert.equal((await page.goto(path)).status(), 200, path);

    const text = await page.locator("main").textContent();
    assert.ok(text.split(given.markup).length > markupCount, `${path} shows the markup as text`);
    assert.equal(await page.locator("body script").count(), 0, path);
    await assertAccessible(page);

    await page.emulateMedia({ colorScheme: "dark" });
    await page.setViewportSize({ width: 375, height: 800 });
    await assertAccessible(page, { runOnly: ["color-contrast", "scrollable-region-focusable"] });
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 375, path);

    if (path === "/sign-in") await enter(page);
  }
});
