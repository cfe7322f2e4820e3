// A form that was opened before a colleague's change does not overwrite it.

import { field, fill, press, visit, title } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";

test("a stale playbook is refused, and the form keeps what was typed", async ({ page, api }) => {
  const id = await api.createPlaybook({ name: "Ours" });
  await visit(page, `/playbooks/${id}/edit`);
  const mutation =
    "mutation($id: ID!, $input: PlaybookInput!) { updatePlaybook(id: $id, input: $input) { id } }";
  await api.graphql(mutation, { id, input: { name: "Ours", exclude: ["/admin/*"] } });

  await fill(page, { Name: "Mine" });
  await press(page, "Save playbook");
  await expect(page.getByText("Someone else has changed this")).toBeVisible();
  await expect(field(page, "Name")).toHaveValue("Mine");
  expect(await api.rest(`/security/playbooks/${id}`)).toMatchObject({ name: "Ours", exclude: ["/admin/*"] });

  await press(page, "Load their changes");
  await expect(field(page, "Never these paths")).toHaveValue("/admin/*");
  await expect(field(page, "Name")).toHaveValue("Mine");
  await press(page, "Save playbook");
  await expect(title(page)).toHaveText("Mine");
  expect(await api.rest(`/security/playbooks/${id}`)).toMatchObject({ exclude: ["/admin/*"] });
});

test("a refresh keeps what was typed, and says when a colleague changed the same field", async ({
  page,
  api,
  parapet,
}) => {
  const id = await api.createSchedule({ playbookId: "production", target: parapet.twin, cron: "0 3 1 1 *" });
  await visit(page, `/schedules/${id}`);
  await fill(page, { "Cron expression": "0 4 1 1 *" });
  await api.patch(`/security/schedules/${id}`, { time_zone: "Asia/Tokyo" });
  await expect(field(page, "Time zone")).toHaveValue("Asia/Tokyo");
  await expect(field(page, "Cron expression")).toHaveValue("0 4 1 1 *");
  await expect(field(page, "Cron expression")).toBeFocused();
  await expect(page.getByText("Unsaved changes")).toBeVisible();
  await api.patch(`/security/schedules/${id}`, { cron: "0 5 1 1 *" });
  await expect(page.getByText("Someone else has changed “Cron expression” too")).toBeVisible();
});

test("a member's row follows another admin's change", async ({ page, api }) => {
  const email = "qa@example.com";
  const member = await api.addMember({ email, password: "a staple of their own" });
  const { id } = await member.rest("/auth/me");
  await visit(page, "/settings/members");
  const role = page.getByLabel(`Role of ${email}`);
  await role.selectOption("Analyst");
  await press(page.getByRole("row", { name: email }), "Save");
  await expect(page.getByText("Saved.")).toBeVisible();
  await api.patch(`/orgs/1/members/${id}`, { role: "viewer" });
  await expect(role).toHaveValue("Viewer");
  await expect(page.getByText("Saved.")).toBeHidden();
});
