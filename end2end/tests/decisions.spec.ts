// A decision on a finding reaches that finding alone, and overwrites nothing else.

import {
  beforeNextChange,
  card,
  fact,
  field,
  fill,
  findingRows,
  press,
  title,
  visit,
} from "../harness/dashboard";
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
  await expect(page.getByText("The status of 2 findings is restored.")).toBeVisible();
  expect(await api.rest(`/security${gone}`)).toMatchObject(acceptance);
  expect(await api.rest(`/security${stays}`)).toMatchObject({ status: "open" });
});

test("a refused bulk change keeps its selection, so trying again reaches no other finding", async ({
  page,
  api,
  intercept,
}) => {
  const [spared, contested] = [
    await api.enter("Spared", { severity: "critical" }),
    await api.enter("Contested"),
  ];
  await visit(page, "/findings");
  await page.getByLabel("Select Contested").check();
  await beforeNextChange(intercept, () => api.patch(`/security${contested}`, { add_tags: ["theirs"] }));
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

for (const list of ["/findings", "/findings?status=any"]) {
  test(`on ${list}, a colleague's decision unticks a finding and leaves the form`, async ({ page, api }) => {
    const [contested, other] = [await api.enter("Contested"), await api.enter("Other")];
    await visit(page, list);
    await page.getByLabel("Select Contested").check();
    await page.keyboard.press("a");
    await expect(field(page, "Reason")).toBeFocused();
    await page.keyboard.type("Only ");
    await api.patch(`/security${contested}`, { status: "false_positive" });
    await expect(page.getByText("1 finding changed meanwhile and left the selection.")).toBeVisible();
    await page.keyboard.type("for testers");
    await expect(field(page, "Reason")).toHaveValue("Only for testers");
    await press(page, "Apply");
    await expect(page.getByText("Select some findings first.")).toHaveCount(1);
    await findingRows(page).getByRole("link", { name: "Other" }).focus();
    await page.keyboard.press("f");
    await expect(page.getByText("Select some findings first.")).toHaveCount(2);

    await page.getByLabel("Select Other").check();
    await press(page, "Apply");
    await expect(page.getByText("1 finding changed.")).toBeVisible();
    expect(await api.rest(`/security${contested}`)).toMatchObject({ status: "false_positive" });
    expect(await api.rest(`/security${other}`)).toMatchObject({
      status: "accepted",
      status_reason: "Only for testers",
    });
  });
}

test("loading a colleague's changes keeps the bulk form and the rest of the selection", async ({
  page,
  api,
}) => {
  const [contested, other] = [await api.enter("Redirect one"), await api.enter("Redirect two")];
  // A search is refreshed too seldom to show the colleague's change first.
  await visit(page, "/findings?q=Redirect&status=any");
  await press(page, "Select all");
  await page.keyboard.press("a");
  await fill(page, { Reason: "Known", "Add tags": "x".repeat(200) });
  await press(page, "Apply");
  await expect(field(page, "Add tags")).toHaveAccessibleDescription(/^Must be at most 100 characters/);
  await fill(page, { "Add tags": "mine" });
  await api.patch(`/security${contested}`, { status: "false_positive" });
  await press(page, "Apply");
  await press(page, "Load their changes");
  await expect(page.getByText("1 finding selected")).toBeVisible();
  await press(page, "Apply");
  await expect(page.getByText("1 finding changed.")).toBeVisible();
  expect(await api.rest(`/security${contested}`)).toMatchObject({ status: "false_positive", tags: [] });
  expect(await api.rest(`/security${other}`)).toMatchObject({ status_reason: "Known", tags: ["mine"] });
});

for (const [menu, choice, theirs, mine] of [
  ["Assign to", "Nobody", { assignee: ADMIN.email }, { assignee: null }],
  ["New severity", "As the scanner found it", { severity: "low" }, { severity: "high" }],
] as const) {
  test(`“${menu}” does not overwrite a colleague's change unseen`, async ({ page, api }) => {
    const finding = await api.enter("Open redirect", { severity: "high" });
    await visit(page, finding);
    await page.getByLabel(menu).selectOption(choice);
    await api.patch(`/security${finding}`, { ...theirs, reason: "Agreed with the owner" });
    await press(page, "Apply");
    await expect(page.getByRole("button", { name: "Load their changes" })).toBeVisible();
    expect(await api.rest(`/security${finding}`)).toMatchObject(theirs);
    await press(page, "Load their changes");
    await expect(card(page, "History")).toContainText(/assigned|set the severity/);
    await press(page, "Apply");
    await expect.poll(() => api.rest(`/security${finding}`)).toMatchObject(mine);
  });
}

test("Undo says what it could not restore, and is not offered for a fix", async ({ page, api }) => {
  const [contested, plain] = [
    await api.enter("Contested", { severity: "critical" }),
    await api.enter("Plain"),
  ];
  await api.patch(`/security${contested}`, { status: "accepted", reason: "Known" });
  await visit(page, "/findings?status=any");
  await press(page, "Select all");
  await press(page, "False positive");
  await expect(page.getByText("2 findings marked false positive.")).toBeVisible();
  await api.patch(`/security${contested}`, { status: "open" });
  await press(page, "Undo");
  await expect(page.getByText("The status of 1 finding is restored.")).toBeVisible();
  await expect(page.getByText("1 finding not changed.")).toBeVisible();
  expect(await api.rest(`/security${plain}`)).toMatchObject({ status: "open" });

  await page.getByLabel("Select Plain").check();
  await page.getByText("Change the selection").click();
  await page.getByLabel("New status").selectOption("Fixed");
  await press(page, "Apply");
  await expect(page.getByText("1 finding changed.")).toBeVisible();
  await expect(page.getByRole("button", { name: "Undo" })).toHaveCount(0);
});

test("a shortcut asks before it takes back a fix, and Undo counts no second one", async ({ page, api }) => {
  const [fixed, open] = [await api.enter("Mended"), await api.enter("Plain")];
  await api.patch(`/security${fixed}`, { status: "fixed" });
  await visit(page, "/findings?status=any");
  await press(page, "Select all");
  await page.keyboard.press("f");
  const question = page.getByRole("dialog", { name: "Change the status of 1 fixed finding?" });
  await question.getByRole("button", { name: "Cancel" }).click();
  expect(await api.rest(`/security${fixed}`)).toMatchObject({ status: "fixed" });

  await press(page, "False positive");
  await question.getByRole("button", { name: "Change the status" }).click();
  await press(page, "Undo");
  await expect(page.getByText("1 finding open again.")).toBeVisible();
  expect(await api.rest(`/security${open}`)).toMatchObject({ status: "open" });
  expect(await api.rest(`/security${fixed}`)).toMatchObject({ status: "false_positive" });
  await page.keyboard.press("u");
  await expect(page.getByText("There is nothing to undo.")).toBeVisible();

  await api.patch(`/security${open}`, { status: "fixed" });
  await visit(page, open);
  await page.keyboard.press("f");
  await question.getByRole("button", { name: "Cancel" }).click();
  await expect(page.getByText("Nothing was changed.")).toBeVisible();
  expect(await api.rest(`/security${open}`)).toMatchObject({ status: "fixed" });
});

for (const [outcome, theirs] of [
  ["stays in", { add_tags: ["theirs"] }],
  ["leaves", { status: "accepted", reason: "Known" }],
] as const) {
  test(`after a refused shortcut on a finding that ${outcome} the list, the next one acts on the row in focus`, async ({
    page,
    api,
    intercept,
  }) => {
    const contested = await api.enter("Contested", { severity: "critical" });
    await api.enter("Between", { severity: "high" });
    const last = await api.enter("Last", { severity: "low" });
    await visit(page, "/findings");
    await beforeNextChange(intercept, () => api.patch(`/security${contested}`, theirs));
    await page.keyboard.press("j");
    await page.keyboard.press("f");
    await expect(page.getByText("1 finding not changed")).toBeVisible();
    if (outcome === "stays in") await expect(page.getByRole("link", { name: "Contested" })).toBeFocused();
    else await expect(findingRows(page)).toHaveCount(2);
    await page.keyboard.press("j");
    await page.keyboard.press("j");
    await page.keyboard.press("m");
    await expect(page.getByText("1 finding assigned to you.")).toBeVisible();
    expect(await api.rest(`/security${last}`)).not.toMatchObject({ assignee: null });
    expect(await api.rest(`/security${contested}`)).toMatchObject({ assignee: null });
  });
}

test("an acceptance that was abandoned is no part of the next shortcut", async ({ page, api }) => {
  const [first, second] = [
    await api.enter("First", { severity: "critical" }),
    await api.enter("Second", { severity: "high" }),
  ];
  const third = await api.enter("Third", { severity: "low" });
  await visit(page, "/findings?status=any");
  await page.keyboard.press("j");
  await page.keyboard.press("a");
  await expect(field(page, "Reason")).toBeFocused();
  await page.keyboard.type("Abandoned");
  for (const key of ["Escape", "j", "f"]) await page.keyboard.press(key);
  await expect(page.getByText("1 finding marked false positive.")).toBeVisible();
  expect(await api.rest(`/security${first}`)).toMatchObject({ status: "open" });
  expect(await api.rest(`/security${second}`)).toMatchObject({
    status: "false_positive",
    status_reason: null,
  });

  // An assignment in between does not end the Undo.
  await page.keyboard.press("m");
  await expect(page.getByText("1 finding assigned to you.")).toBeVisible();
  await page.keyboard.press("u");
  await expect(page.getByText("1 finding open again.")).toBeVisible();

  await visit(page, third);
  await page.keyboard.press("a");
  await page.keyboard.type("Abandoned");
  for (const key of ["Escape", "f"]) await page.keyboard.press(key);
  await expect(field(page, "Reason")).toBeFocused();
  await expect(card(page, "Triage").getByText("Unsaved changes")).toBeVisible();
  expect(await api.rest(`/security${third}`)).toMatchObject({ status: "open" });
});

test("on a phone, the reason for accepting and its error are in view", async ({ page, api }) => {
  await api.enter("Open redirect");
  await page.setViewportSize({ width: 390, height: 800 });
  await visit(page, "/findings");
  await page.keyboard.press("j");
  await page.keyboard.press("a");
  await expect(page.getByRole("combobox", { name: "Assign to" })).toBeAttached();
  await page.keyboard.press("Enter");
  await expect(field(page, "Reason")).toBeInViewport({ ratio: 1 });
  await expect(page.getByText("Say why this risk is accepted.")).toBeInViewport();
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
