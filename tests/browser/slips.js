import { assertAccessible, enter, given, press, see, story } from "./support.js";

await story(async (page) => {
  await enter(page);
  const add = async (tenant) => {
    await page.goto("/endpoints/new");
    await page.getByLabel("Tenant", { exact: true }).fill(tenant);
    await page.getByLabel("Endpoint URL").fill(given.url);
    await page.keyboard.press("Enter");
  };

  for (const slip of ["Acme", "acm", "acmee", "amce", "acne"]) {
    await add(slip);
    await see(page, `${slip} does not exist, and would be created. You may mean acme`);
  }
  await assertAccessible(page);
  await press(page, "Add it for acne anyway");
  await see(page, "Endpoint added");

  await add("globex");
  await see(page, "Endpoint added");
});
