// A decision on a finding reaches that finding alone, and overwrites nothing else.

import { card, fact, field, fill, findingRows, press, title, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { ADMIN } from "../harness/parapet";

test("the next finding's form starts empty, and so does the comment box", async ({ page, api }) => {
  const second = await api.enter("Second", { severity: "low" });
  await api.enter("First");
  await visit(page, "/findings");
  await findingRows(page).getByRole("link", { name: "First" }).click();
  await fill(page, { Reason: "Test data", Tags: "old" });
  await title(page).click();
  await page.keyboard.press("f");
  await expect(fact(page, "Status")).toHaveText("False positive");
  await fill(page, { Reason: "Never sent" });
  await title(page).click();
  await page.keyboard.press("j");
  await expect(title(page)).toHaveText("Second");
  await expect(field(page, "Reason")).toBeEmpty();
  await page.getByLabel("Assign to").selectOption(ADMIN.email);
  await press(page, "Apply");
  await expect(fact(page, "Assignee")).toHaveText(ADMIN.email);
  expect(await api.rest(`/security${second}`)).toMatchObject({
    status: "open",
    status_reason: null,
    tags: [],
  });

  await fill(page, { Reason: "Still typing", "Add a comment": "Seen" });
  await page.keyboard.press("Enter");
  await expect(card(page, "History")).toContainText("Seen");
  await expect(field(page, "Add a comment")).toBeEmpty();
  await expect(field(page, "Add a comment")).toBeFocused();
  await expect(field(page, "Reason")).toHaveValue("Still typing");
});

test.describe("east of Greenwich", () => {
  test.use({ timezoneId: "Asia/Tokyo" });

  test("a colleague's tags stay, and an acceptance's end is set, removed and left", async ({ page, api }) => {
    const finding = await api.enter("Open redirect", { description: "One line\nAnother" });
    const day = `${String(new Date().getFullYear() + 2)}-01-15`;
    await api.patch(`/security${finding}`, { tags: ["old", "kept"] });
    await visit(page, finding);
    await expect(fact(page, "First seen")).toContainText("GMT+9");
    expect(await card(page, "Why this is a finding").locator("p").innerText()).toBe("One line\nAnother");
    await expect(card(page, "How to fix it")).toHaveCount(0);
    await api.patch(`/security${finding}`, { add_tags: ["theirs"] });
    await fill(page, { Tags: "kept, mine" });
    await press(page, "Apply");
    await expect(fact(page, "Tags")).toHaveText("kept, mine, theirs");

    await page.getByLabel("New status").selectOption("Accepted");
    await fill(page, { Reason: "Known", "Accept until": day });
    await press(page, "Apply");
    await expect(fact(page, "Accepted until")).toHaveText(/^15 Jan \d{4}$/);
    await expect(field(page, "Accept until")).toHaveValue(day);
    await field(page, "Accept until").clear();
    await press(page, "Apply");
    await expect(fact(page, "Accepted until")).toHaveCount(0);
    await expect(fact(page, "Reason")).toHaveText("Known");
    await fill(page, { "Accept until": day });
    await press(page, "Apply");
    await expect(fact(page, "Accepted until")).toBeVisible();
    await page.getByLabel("New status").selectOption("Open");
    await press(page, "Apply");
    await expect(fact(page, "Status")).toHaveText("Open");
  });
});

test("a bulk change spares what has left the list, and Undo restores each decision", async ({
  page,
  api,
}) => {
  const [gone, stays] = [await api.enter("Gone"), await api.enter("Stays")];
  const until = `${String(new Date().getFullYear() + 2)}-01-15T00:00:00Z`;
  const acceptance = { status: "accepted", status_reason: "Known", accepted_until: until };
  await visit(page, "/findings");
  await expect(page.getByText("2 open findings")).toBeVisible();
  await press(page, "Select all");
  await api.patch(`/security${gone}`, { status: "accepted", reason: "Known", accepted_until: until });
  await expect(page.getByText("1 finding selected")).toBeVisible();
  await press(page, "False positive");
  await expect(findingRows(page)).toHaveCount(0);
  await press(page, "Undo");
  await expect(findingRows(page)).toHaveCount(1);
  expect(await api.rest(`/security${gone}`)).toMatchObject(acceptance);

  await visit(page, "/findings?status=any");
  await press(page, "Select all");
  await press(page, "False positive");
  await press(page, "Undo");
  await expect(page.getByText("2 findings restored.")).toBeVisible();
  expect(await api.rest(`/security${gone}`)).toMatchObject(acceptance);
  expect(await api.rest(`/security${stays}`)).toMatchObject({ status: "open" });
});

test("a refused bulk change keeps its selection, so trying again reaches no other finding", async ({
  page,
  api,
}) => {
  const [spared, contested] = [
    await api.enter("Spared", { severity: "critical" }),
    await api.enter("Contested"),
  ];
  await visit(page, "/findings");
  await page.getByLabel("Select Contested").check();
  await page.route("**/graphql", async (route) => {
    const isChange = route.request().postData()?.includes("changeFindings");
    if (isChange) await api.patch(`/security${contested}`, { add_tags: ["theirs"] });
    await route.continue();
  });
  await page.keyboard.press("f");
  await expect(page.getByText("1 finding not changed")).toBeVisible();
  await expect(page.getByLabel("Select Contested")).toBeChecked();
  await expect(async () => {
    await expect(page.getByLabel("Select Contested")).toBeChecked({ timeout: 1000 });
    await page.keyboard.press("f");
    await expect(page.getByText("1 finding marked false positive")).toBeVisible({ timeout: 3000 });
  }).toPass();
  expect(await api.rest(`/security${spared}`)).toMatchObject({ status: "open" });
});

test("typed tags are merged with a colleague's when the page loads again", async ({ page, api }) => {
  const finding = await api.enter("Open redirect");
  await api.patch(`/security${finding}`, { tags: ["old"] });
  await visit(page, finding);
  await fill(page, { Tags: "mine" });
  await api.patch(`/security${finding}`, { add_tags: ["theirs"] });
  await fill(page, { "Add a comment": "Seen" });
  await press(page, "Comment");
  await expect(field(page, "Tags")).toHaveValue("theirs, mine");
  await press(page, "Apply");
  await expect(fact(page, "Tags")).toHaveText("mine, theirs");
  await expect(card(page, "Triage").getByText("Saved.")).toBeVisible();
});

test("a reason alone is corrected, and the history has each acceptance's end", async ({ page, api }) => {
  const finding = await api.enter("Open redirect");
  await visit(page, finding);
  await fill(page, { Reason: "Why not" });
  await press(page, "Apply");
  await expect(field(page, "Reason")).toHaveAccessibleDescription(/^Choose the status/);

  const year = String(new Date().getFullYear() + 2);
  await api.patch(`/security${finding}`, {
    status: "accepted",
    reason: "Knwon",
    accepted_until: `${year}-01-15`,
  });
  await visit(page, finding);
  await fill(page, { Reason: "Known" });
  await press(page, "Apply");
  await expect(fact(page, "Reason")).toHaveText("Known");
  await expect(card(page, "History").getByText(`accepted until 15 Jan ${year}`)).toHaveCount(2);
  await visit(page, "/settings/audit-log");
  await expect(page.getByText(`Open redirect: marked accepted until ${year}-01-15`)).toHaveCount(2);
});

test("on a phone, a selection leaves the list in view", async ({ page, api }) => {
  await api.enter("Open redirect");
  await page.setViewportSize({ width: 360, height: 740 });
  await visit(page, "/findings");
  await page.getByLabel("Select Open redirect").check();
  expect((await page.locator(".bulk").boundingBox())?.height).toBeLessThan(100);
});
