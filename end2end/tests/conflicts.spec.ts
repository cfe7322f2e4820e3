// A form that was opened before a colleague's change does not overwrite it.

import { field, fill, press, visit } from "../harness/dashboard";
import { expect, signedIn as test } from "../harness/fixtures";

test("a stale playbook is refused, and the form keeps what was typed", async ({ page, api }) => {
  const id = await api.createPlaybook({ name: "Ours" });
  await visit(page, `/playbooks/${id}/edit`);
  const mutation =
    "mutation($id: ID!, $input: PlaybookInput!) { updatePlaybook(id: $id, input: $input) { id } }";
  await api.graphql(mutation, { id, input: { name: "Ours", exclude: ["/admin/*"] } });

  await fill(page, { Name: "Mine" });
  await press(page, "Save playbook");
  await expect(page.getByText("This playbook has changed since you read it")).toBeVisible();
  await expect(field(page, "Name")).toHaveValue("Mine");
  expect(await api.rest(`/security/playbooks/${id}`)).toMatchObject({ name: "Ours", exclude: ["/admin/*"] });
});
