// Schedules: setting one, pausing it, and seeing what came of its runs.

import { card, field, fill, follow, press, title, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";
import { expectUsableInEveryLook } from "../harness/usable";

test("a schedule is set in a time zone, paused, changed and deleted", async ({ page, parapet }) => {
  await visit(page, "/playbooks/production");
  await fill(page, { "Cron expression": "* * * * *", "Time zone": "Asia/Tokyo", Target: parapet.twin });
  await press(page, "Add schedule");
  await expect(field(page, "Cron expression")).toHaveAttribute("aria-invalid", "true");
  await field(page, "Cron expression").fill("30 12 1 1 *");
  await press(page, "Add schedule");
  const row = card(page, "Schedules").locator("tbody tr");
  await expect(row).toContainText(/1 Jan \d+, 03:30 UTC/);
  await expect(field(page, "Cron expression")).toBeEmpty();

  await press(row, "Pause");
  await expect(row).toContainText("Paused");
  await press(row, "Resume");
  await expect(row).toContainText("03:30 UTC");

  await follow(row, "Production");
  await expect(title(page)).toHaveText("Schedule of “Production”");
  await field(page, "Time zone").fill("Mars/Olympus");
  await press(page, "Save schedule");
  await expect(field(page, "Time zone")).toHaveAttribute("aria-invalid", "true");
  await field(page, "Time zone").clear();
  await press(page, "Save schedule");
  await expect(page.locator(".facts")).toContainText("12:30 UTC");
  await press(page, "Delete");
  await press(page, "Delete schedule");
  await expect(card(page, "Schedules")).toContainText("None yet.");
});

test("a run that is refused shows in the list, and one that starts leads to its scan", async ({
  page,
  api,
  notes,
  parapet,
}) => {
  test.slow();
  const refused = await api.createPlaybook({ name: "Lost description", specUrl: `${notes.url}gone.json` });
  const cron = `${String((new Date(Date.now() + 5000).getUTCMinutes() + 1) % 60)} * * * *`;
  await api.createSchedule({ playbookId: refused, cron });
  await api.createSchedule({ playbookId: "pull-request", cron, target: parapet.twin });
  const fired = async () => {
    const query = "{ schedules { nodes { lastFiring { id } } } }";
    const { schedules } = await api.graphql<{ schedules: { nodes: { lastFiring: unknown }[] } }>(query);
    return schedules.nodes.every(({ lastFiring }) => lastFiring);
  };
  await expect.poll(fired, { timeout: 180_000 }).toBe(true);

  await visit(page, "/playbooks");
  await expect(page.getByText("Scheduled scans are being refused")).toBeVisible();
  const schedules = card(page, "Schedules");
  await expect(schedules.getByRole("row", { name: "Lost description" })).toContainText(/Refused.*401/);
  await expectUsableInEveryLook(page);
  await follow(schedules, "Lost description");
  await expect(card(page, "Runs")).toContainText(/Refused.*401/);
  await expectUsableInEveryLook(page);

  await page.goBack();
  await follow(schedules, "The scan");
  await follow(page, "A schedule");
  await expect(title(page)).toHaveText("Schedule of “Pull request”");
});
