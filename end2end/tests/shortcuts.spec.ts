// A key in the list of findings changes what the user meant, whatever a colleague or the network does meanwhile.

import type { Page } from "@playwright/test";

import { beforeNextChange, field, findingRows, visit } from "../harness/dashboard";
import { expect, signedIn } from "../harness/fixtures";

/** The REST paths of three findings, in the order of the list. */
const test = signedIn.extend<{ findings: [string, string, string] }>({
  findings: async ({ api }, use) => {
    const enter = async (title: string, severity: string) =>
      `/security${await api.enter(title, { severity })}`;
    await use([await enter("First", "critical"), await enter("Second", "high"), await enter("Third", "low")]);
  },
});

async function type(page: Page, ...keys: string[]) {
  for (const key of keys) await page.keyboard.press(key);
}

test("assigning does not overwrite a colleague's change", async ({
  page,
  api,
  intercept,
  findings: [first],
}) => {
  await visit(page, "/findings");
  await beforeNextChange(intercept, () => api.patch(first, { status: "accepted", reason: "Known" }));
  await type(page, "j", "m");
  await expect(page.getByText("Someone else has just changed “First”.")).toBeVisible();
  expect(await api.rest(first)).toMatchObject({ assignee: null });
});

test("a refusal leaves the change before it to Undo", async ({
  page,
  api,
  intercept,
  findings: [first, second, third],
}) => {
  await visit(page, "/findings");
  await type(page, "j", "f");
  await expect(findingRows(page)).toHaveCount(2);
  await beforeNextChange(intercept, () => api.patch(second, { status: "accepted", reason: "Known" }));
  await type(page, "f");
  await expect(page.getByText("1 finding changed meanwhile")).toBeVisible();
  await expect(page.getByText("marked false positive")).toHaveCount(0);
  await type(page, "u");
  await expect(findingRows(page)).toHaveCount(2);
  expect(await api.rest(first)).toMatchObject({ status: "open" });

  await type(page, "j", "j", "f");
  await expect(page.getByText("1 finding marked false positive.")).toBeVisible();
  expect(await api.rest(third)).toMatchObject({ status: "false_positive" });
  await expect(page.getByText("changed meanwhile")).toHaveCount(0);
});

test("Undo waits for a change that is being saved", async ({ page, api, intercept, findings: [first] }) => {
  await visit(page, "/findings");
  await beforeNextChange(intercept, () => type(page, "u"));
  await type(page, "j", "f");
  await expect(page.getByText("1 finding open again.")).toBeVisible();
  expect(await api.rest(first)).toMatchObject({ status: "open" });
});

test.describe("with a network that fails", () => {
  test.use({ expectedComplaints: [/net::ERR_FAILED/] });

  test("Undo outlasts a key that changes nothing, and a lost request", async ({
    page,
    api,
    intercept,
    findings: [first],
  }) => {
    await visit(page, "/findings?status=any");
    await type(page, "j", "f");
    await expect(page.getByText("1 finding marked false positive.")).toBeVisible();
    await type(page, "o");
    await expect(page.getByText("1 finding set to open.")).toBeVisible();
    await beforeNextChange(intercept, () => Promise.resolve("abort"));
    await type(page, "u");
    await expect(page.getByText("Nothing was undone.")).toBeVisible();
    await type(page, "u");
    await expect(page.getByText("1 finding open again.")).toBeVisible();
    expect(await api.rest(first)).toMatchObject({ status: "open" });
  });
});

test("however the focus leaves an abandoned acceptance, a key means the row in focus", async ({
  page,
  api,
  findings: [first, , third],
}) => {
  await visit(page, "/findings");
  await type(page, "j", "a");
  await expect(field(page, "Reason")).toBeFocused();
  await page.getByRole("link", { name: "Third" }).focus();
  await type(page, "f");
  await expect(page.getByText("1 finding marked false positive.")).toBeVisible();
  expect(await api.rest(first)).toMatchObject({ status: "open" });
  expect(await api.rest(third)).toMatchObject({ status: "false_positive" });
});

test("when a colleague takes away the row in focus, a key spares the next one once", async ({
  page,
  api,
  findings: [first, second, third],
}) => {
  await visit(page, "/findings");
  await type(page, "j");
  await api.patch(first, { status: "false_positive" });
  await expect(page.getByRole("link", { name: "Second" })).toBeFocused();
  await type(page, "f");
  await expect(page.getByText("the finding in focus has just left the list")).toBeVisible();
  expect(await api.rest(second)).toMatchObject({ status: "open" });

  // The user's own change of the last row moves the focus too, and needs no second press.
  await type(page, "j", "f");
  await expect(page.getByRole("link", { name: "Second" })).toBeFocused();
  await type(page, "f");
  await expect(findingRows(page)).toHaveCount(0);
  for (const finding of [second, third])
    expect(await api.rest(finding)).toMatchObject({ status: "false_positive" });
});
