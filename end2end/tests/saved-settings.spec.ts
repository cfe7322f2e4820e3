// Editing a target or a playbook loses nothing without asking.

import { choose, fact, field, fill, follow, press, title, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";

test("a target keeps its secrets on its origin, and asks before it leaves it", async ({ page, api }) => {
  const saved = { url: "https://shop.test/shop", auth: { token: "t" }, extra_headers: { "X-Access": "s" } };
  const { id } = await api.rest("/security/targets", saved);
  await visit(page, `/targets/${id}/edit`);
  await fill(page, { URL: "https://shop.test/shop/" });
  await press(page, "Save target");
  await expect(title(page)).toHaveText("https://shop.test/shop/");
  await expect(fact(page, "Credentials")).toHaveText("Saved");
  await expect(fact(page, "Extra headers")).toHaveText("X-Access");

  await follow(page, "Edit");
  await fill(page, { URL: "https://other.test/" });
  await press(page, "Save target");
  await expect(page.getByRole("dialog")).toContainText("its login, extra headers");
  await press(page, "Cancel");
  await expect(page.getByText("Nothing was changed.")).toBeVisible();
  await press(page, "Save target");
  await press(page, "Move target");
  await expect(fact(page, "Credentials")).toHaveText("None");
});

test("a playbook keeps its lines, and its login is not dropped in silence", async ({ page, api }) => {
  const customChecks = [
    { name: "Robots", path: "/robots.txt", mustContain: ["one\ntwo", "three", "press ↵"] },
  ];
  const input = { name: "Ours", description: "First\nSecond", target: "https://shop.test/", customChecks };
  const id = await api.createPlaybook({ ...input, auth: { token: "t" } });
  await visit(page, `/playbooks/${id}/edit`);
  await press(page, "Save playbook");
  await expect(title(page)).toHaveText("Ours");
  expect(await api.rest(`/security/playbooks/${id}`)).toMatchObject({
    description: "First\nSecond",
    custom_checks: [{ must_contain: ["one\ntwo", "three", "press ↵"] }],
  });

  await follow(page, "Replace from YAML");
  await press(page, "Import playbook");
  await expect(fact(page, "Credentials")).toHaveText("Saved");
  await follow(page, "Replace from YAML");
  await fill(page, { YAML: "name: Ours" });
  await press(page, "Import playbook");
  await expect(page.getByRole("dialog")).toContainText("Delete this playbook's login?");
  await press(page, "Cancel");

  await visit(page, `/playbooks/new?copy=${id}`);
  await expect(page.getByText("Its login is not copied")).toBeVisible();
  await press(page, "Save playbook");
  await expect(page.getByText("The original signed in.")).toBeVisible();
});

test("a playbook that is in use stays, and the scans of a deleted one say so", async ({
  page,
  api,
  parapet,
}) => {
  const id = await api.createPlaybook({ name: "Ours", target: parapet.twin, depth: "QUICK" });
  const scan = await api.rest(`/security/playbooks/${id}/run`, {});
  const schedule = await api.createSchedule({ playbookId: id, cron: "0 3 1 1 *" });
  await visit(page, `/playbooks/${id}`);
  await press(page, "Delete");
  await press(page, "Delete playbook");
  await expect(page.getByRole("dialog")).toContainText("is used by a schedule");
  await api.graphql(`mutation { deleteSchedule(id: "${schedule}") }`);
  await press(page, "Delete playbook");
  await expect(title(page)).toHaveText("Playbooks");
  await visit(page, `/scans/${scan.id}`);
  await expect(fact(page, "Playbook")).toHaveText("Ours (deleted)");
});

test("a tested login counts only until its values change", async ({ page, parapet }) => {
  await visit(page, `/scans/new?target=${parapet.shop}`);
  await page.getByRole("radio", { name: /^Login form/ }).check();
  await fill(page, { "Login page": "/login", Username: "sam", Password: "Wedge-and-throw-17" });
  await press(page, "Test login");
  const result = page.getByRole("status", { name: "Login test" });
  await expect(result).toContainText("Signed in");
  await field(page, "Password").fill("another");
  await expect(result).toBeEmpty();
});

test("choosing no login asks before the saved one is deleted", async ({ page, api }) => {
  const { id } = await api.rest("/security/targets", { url: "https://shop.test/", auth: { token: "t" } });
  await visit(page, `/targets/${id}/edit`);
  await choose(page, "None As a visitor");
  await press(page, "Save target");
  await press(page.getByRole("dialog", { name: "Delete the saved login?" }), "Cancel");
  expect(await api.rest(`/security/targets/${id}`)).toMatchObject({ has_credentials: true });
  await press(page, "Save target");
  await press(page, "Save without the login");
  await expect(title(page)).toHaveText("https://shop.test/");
  await expect(page.getByRole("main")).toBeFocused();
  expect(await api.rest(`/security/targets/${id}`)).toMatchObject({ has_credentials: false });
});

test("the gate's playbook is chosen and shown by its name", async ({ page, api }) => {
  const id = await api.createPlaybook({ name: "Nightly" });
  await visit(page, "/triggers/ci-gate");
  const menu = page.getByRole("combobox", { name: /^Playbook/ });
  await menu.selectOption("Nightly");
  await press(page, "Save policy");
  await expect(page.getByText("Saved.")).toBeVisible();
  await visit(page, "/triggers/ci-gate");
  await expect(menu).toHaveValue(id);
});
